//! What one machine owns and its helpers borrow. Both run the same code, and the compiler makes a copy of it for each.

use std::ops::{Deref, DerefMut};

pub(super) trait Held<T>: Deref<Target = T> {
    /// `None` if it is borrowed.
    fn owned(&mut self) -> Option<&mut T>;
}

pub(super) struct Own<T>(pub T);

impl<T> Deref for Own<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Own<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Held<T> for Own<T> {
    #[inline(always)]
    fn owned(&mut self) -> Option<&mut T> {
        Some(&mut self.0)
    }
}

impl<T> Held<T> for &T {
    #[inline(always)]
    fn owned(&mut self) -> Option<&mut T> {
        None
    }
}

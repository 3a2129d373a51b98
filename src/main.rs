//! The `ssalog` command, and what it does when memory runs out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::Once;

fn main() -> std::process::ExitCode {
    ssalog::main()
}

/// The system's allocator, except that a failure ends the command as a job that could not be done, not by a signal.
struct Exiting;

#[global_allocator]
static ALLOCATOR: Exiting = Exiting;

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

/// It allocates nothing. `corpus run` looks for the words "out of memory".
#[cold]
fn out_of_memory() -> ! {
    static TOLD: Once = Once::new();
    let message = b"error: out of memory; give ssalog more, lower --jobs, or analyse fewer files at once\n";
    TOLD.call_once(|| _ = std::io::stderr().write_all(message));
    std::process::exit(2)
}

// SAFETY: each method hands its arguments to `System`, and returns what that gave or does not return.
unsafe impl GlobalAlloc for Exiting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

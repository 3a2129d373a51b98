//! The `ssalog` command, where it gets its memory, and what it does when that runs out.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::Once;

use mimalloc::{MiMalloc, sys};
#[cfg(target_os = "linux")]
use {rustix::mm, std::ptr::null_mut};

fn main() -> std::process::ExitCode {
    ssalog::main()
}

/// mimalloc, with which a run takes a tenth less time than with glibc's allocator. A failure ends the command as a job that
/// could not be done, not by a signal.
struct Exiting;

#[global_allocator]
static ALLOCATOR: Exiting = Exiting;

/// By default mimalloc maps a gigabyte at once, which `--max-memory` and `ulimit` would count as used.
const RESERVED_KIB: std::ffi::c_long = 32 << 10;

/// The runtime allocates before `main`, so this is done at the first allocation.
#[inline]
fn configure() {
    static CONFIGURED: Once = Once::new();
    // SAFETY: no other thread is in the allocator yet.
    CONFIGURED.call_once(|| unsafe { sys::mi_option_set(sys::mi_option_arena_reserve, RESERVED_KIB) });
}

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

/// Whether a block is a [`Mapped`] one. No page is smaller than 4 KiB.
#[inline]
fn is_large(size: usize, layout: Layout) -> bool {
    size >= 2 << 20 && layout.align() <= 4 << 10
}

// SAFETY: a block's layout says which allocator has it. Each method hands its arguments to that one, and returns what
// that gave or does not return.
unsafe impl GlobalAlloc for Exiting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        configure();
        granted(match is_large(layout.size(), layout) {
            true => unsafe { Mapped.alloc(layout) },
            false => unsafe { MiMalloc.alloc(layout) },
        })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        configure();
        granted(match is_large(layout.size(), layout) {
            true => unsafe { Mapped.alloc_zeroed(layout) },
            false => unsafe { MiMalloc.alloc_zeroed(layout) },
        })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (is_large(layout.size(), layout), is_large(size, layout)) {
            (true, true) => granted(unsafe { Mapped.realloc(memory, layout, size) }),
            (false, false) => granted(unsafe { MiMalloc.realloc(memory, layout, size) }),
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                moved.copy_from_nonoverlapping(memory, layout.size().min(size));
                self.dealloc(memory, layout);
                moved
            },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        match is_large(layout.size(), layout) {
            true => unsafe { Mapped.dealloc(memory, layout) },
            false => unsafe { MiMalloc.dealloc(memory, layout) },
        }
    }
}

/// Blocks with pages of their own. They grow without a copy, and the system has them back at once when they are freed.
#[cfg(target_os = "linux")]
struct Mapped;
#[cfg(not(target_os = "linux"))]
use MiMalloc as Mapped;

// SAFETY: a mapping starts at a page, is all zeros at first, and is the caller's alone until it is unmapped.
#[cfg(target_os = "linux")]
unsafe impl GlobalAlloc for Mapped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let access = mm::ProtFlags::READ | mm::ProtFlags::WRITE;
        unsafe { mm::mmap_anonymous(null_mut(), layout.size(), access, mm::MapFlags::PRIVATE) }
            .map_or(null_mut(), <*mut _>::cast)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { self.alloc(layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { mm::mremap(memory.cast(), layout.size(), size, mm::MremapFlags::MAYMOVE) }
            .map_or(null_mut(), <*mut _>::cast)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        _ = unsafe { mm::munmap(memory.cast(), layout.size()) };
    }
}

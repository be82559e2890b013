//! mimalloc, since the NATS client makes some twenty small allocations for each message.
//!
//! It is built without huge pages, or each peer that announces a long frame would cost 2 MiB.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What it reserves at the start.
pub const ADDRESSES: u64 = 1 << 30;

/// Before other programs are started: it has turned them off for the process, and they would inherit that.
pub fn allow_huge_pages() {
    let _ = nix::sys::prctl::set_thp_disable(false);
}

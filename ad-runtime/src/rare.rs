//! Calls that a hot loop seldom makes.

/// Runs `code` out of line.
///
/// The usual convention of x86-64 keeps no float register across a call. So LLVM holds a loop's
/// sums in memory if it contains one, however cold. That of Windows keeps ten.
#[cfg(target_arch = "x86_64")]
#[cold]
#[inline(never)]
pub(crate) extern "win64-unwind" fn rarely<T>(code: impl FnOnce() -> T) -> T {
    code()
}

#[cfg(not(target_arch = "x86_64"))]
#[cold]
#[inline(never)]
pub(crate) fn rarely<T>(code: impl FnOnce() -> T) -> T {
    code()
}

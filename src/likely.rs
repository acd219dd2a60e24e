//! A hint for the optimiser, which takes each test to fail half of the time. After a few of them it treats the usual
//! path as rare, and neither inlines there nor keeps values in registers.

#[inline(always)]
pub(crate) fn likely(holds: bool) -> bool {
    if !holds {
        std::hint::cold_path();
    }
    holds
}

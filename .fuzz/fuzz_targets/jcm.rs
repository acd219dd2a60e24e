#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ragent::internals::fuzz::jcm(bytes);
});

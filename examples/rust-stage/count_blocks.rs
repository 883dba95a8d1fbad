//! A stage in Rust, with no crates: it reports how many basic blocks each function has.
//!
//!     rustc --crate-type cdylib -C panic=abort count_blocks.rs -o count-blocks.so
//!
//! The structs repeat the start of those in mtlc/stage.h, which only ever grow at the end.
use std::ffi::c_void;
use std::mem::size_of;
use std::os::raw::c_char;
use std::ptr::null;

type Handle = *mut c_void;

#[repr(C)]
pub struct Host {
    abi_major: u32,
    size: u32,
    error_to_relay: [Handle; 4],
    report: unsafe extern "C" fn(host: &Host, format: *const u8, ...),
    option_string_to_set_form_out: [Handle; 10],
    module_data: unsafe extern "C" fn(module: Handle) -> Handle,
}

#[repr(C)]
pub struct Stage {
    abi_major: u32,
    size: u32,
    llvm_major: u32,
    shape: u32,
    name: *const u8,
    summary: *const u8,
    form_in: *const u8,
    form_out: *const u8,
    options: *const c_void,
    pure: bool,
    plan: Option<extern "C" fn(host: &Host) -> u32>,
    check: Option<extern "C" fn(host: &Host) -> u32>,
    run: unsafe extern "C" fn(host: &Host, module: Handle) -> u32,
}

// Its pointers are to constants.
unsafe impl Sync for Stage {}

const MTLC_OK: u32 = 0;
const MTLC_ONE_TO_ONE: u32 = 0;

#[link(name = "LLVM-22")]
extern "C" {
    fn LLVMGetFirstFunction(module: Handle) -> Handle;
    fn LLVMGetNextFunction(function: Handle) -> Handle;
    fn LLVMCountBasicBlocks(function: Handle) -> u32;
    fn LLVMGetValueName2(value: Handle, length: &mut usize) -> *const c_char;
}

unsafe extern "C" fn run(host: &Host, module: Handle) -> u32 {
    let mut function = LLVMGetFirstFunction((host.module_data)(module));
    while !function.is_null() {
        let mut length = 0;
        let name = LLVMGetValueName2(function, &mut length);
        let blocks = LLVMCountBasicBlocks(function);
        if blocks > 0 {
            (host.report)(host, "%.*s: %u blocks\n\0".as_ptr(), length as i32, name, blocks);
        }
        function = LLVMGetNextFunction(function);
    }
    MTLC_OK
}

#[no_mangle]
#[allow(non_upper_case_globals)]
pub static mtlc_stage_entry: Stage = Stage {
    abi_major: 1,
    size: size_of::<Stage>() as u32,
    llvm_major: 22,
    shape: MTLC_ONE_TO_ONE,
    name: "count-blocks\0".as_ptr(),
    summary: "Reports how many basic blocks each function has\0".as_ptr(),
    form_in: "llvm\0".as_ptr(),
    form_out: "llvm\0".as_ptr(),
    options: null(),
    pure: true,
    plan: None,
    check: None,
    run,
};

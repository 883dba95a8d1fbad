; The module is left unfreed, which the leak check would report.
; UNSUPPORTED: sanitized
; RUN: %exits 1 mtlc-run ptx %s | FileCheck %s
; CHECK: in function 'sum': 'llvm.nvvm.redux.sync.add' needs a later 'arch'
; RUN: mtlc-run ptx %s --set arch=sm_80 | grep redux.sync.add
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @sum(ptr %result) {
  %total = call i32 @llvm.nvvm.redux.sync.add(i32 1, i32 -1)
  store i32 %total, ptr %result
  ret void
}

// With no emitter to name a target, the layout is this machine's, and not LLVM's default.
// RUN: %fresh && echo 'stages: [frontend, emit-llvm]' > p.yaml && mtlc-run p.yaml %s | FileCheck %s
// CHECK: target datalayout = "e-m:e-{{.*}}i64:64
// CHECK: target triple = "{{.*}}linux

// CHECK-LABEL: define i64 @first(
// CHECK: load i64, {{.*}} align 8
func.func @first(%m: memref<4xi64>) -> i64 {
  %x = affine.load %m[0] : memref<4xi64>
  return %x : i64
}
// CHECK-NOT: define

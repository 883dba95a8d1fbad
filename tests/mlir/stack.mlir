// A loop's allocas, the program's or those of a vector transfer, do not pile up on the stack.
// RUN: %fresh && mtlc-run %S/Inputs/plain.yaml %s -o p && (ulimit -s 256 && ./p) | FileCheck %s

memref.global "private" @ones : memref<4x4xi32> = dense<1>

func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %ones = memref.get_global @ones : memref<4x4xi32>
  %total = affine.for %i = 0 to 100000 iter_args(%sum = %zero) -> i32 {
    %scratch = memref.alloca() : memref<64xi32>
    %tile = vector.transfer_read %ones[%c0, %c0], %zero : memref<4x4xi32>, vector<4x4xi32>
    %one = vector.extract %tile[3, 3] : i32 from vector<4x4xi32>
    affine.store %one, %scratch[%i mod 64] : memref<64xi32>
    %x = affine.load %scratch[%i mod 64] : memref<64xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  // CHECK: 100000
  vector.print %total : i32
  return
}

// Views, copies and linalg on buffers.
// RUN: %fresh && %S/Inputs/like-runner %s | FileCheck %s
// RUN: %S/Inputs/watch-heap %s | FileCheck %s --check-prefixes=CHECK,HEAP

func.func private @printMemrefI32(memref<*xi32>)

memref.global "private" constant @table : memref<3x4xi32> =
    dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<3x4xi32>

  // A copy that is not contiguous calls the runtime.
  // CHECK: {{\[}}[1, 3],
  // CHECK-NEXT: [9, 11]]
  %corners = memref.subview %table[0, 1] [2, 2] [2, 2]
      : memref<3x4xi32> to memref<2x2xi32, strided<[8, 2], offset: 1>>
  %small = memref.alloc() : memref<2x2xi32>
  memref.copy %corners, %small : memref<2x2xi32, strided<[8, 2], offset: 1>> to memref<2x2xi32>
  %u = memref.cast %small : memref<2x2xi32> to memref<*xi32>
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()

  // CHECK: {{\[}}[4, 5],
  // CHECK-NEXT: [8, 9]]
  %rows = memref.subview %table[1, 0] [2, 2] [1, 1]
      : memref<3x4xi32> to memref<2x2xi32, strided<[4, 1], offset: 4>>
  memref.copy %rows, %small : memref<2x2xi32, strided<[4, 1], offset: 4>> to memref<2x2xi32>
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()

  // CHECK: {{\[}}[49, 67],
  // CHECK-NEXT: [89, 123]]
  %product = memref.alloca() : memref<2x2xi32>
  linalg.fill ins(%zero : i32) outs(%product : memref<2x2xi32>)
  linalg.matmul ins(%small, %corners : memref<2x2xi32>, memref<2x2xi32, strided<[8, 2], offset: 1>>)
                outs(%product : memref<2x2xi32>)
  %p = memref.cast %product : memref<2x2xi32> to memref<*xi32>
  call @printMemrefI32(%p) : (memref<*xi32>) -> ()
  memref.dealloc %small : memref<2x2xi32>

  // CHECK: sizes = [12]
  %flat = memref.collapse_shape %table [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  %f = memref.cast %flat : memref<12xi32> to memref<*xi32>
  call @printMemrefI32(%f) : (memref<*xi32>) -> ()

  // CHECK: sizes = [2, 6]
  %shape = memref.alloca() : memref<2xindex>
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  memref.store %c2, %shape[%c0] : memref<2xindex>
  memref.store %c6, %shape[%c1] : memref<2xindex>
  %wide = memref.reshape %flat(%shape) : (memref<12xi32>, memref<2xindex>) -> memref<?x?xi32>
  %w = memref.cast %wide : memref<?x?xi32> to memref<*xi32>
  call @printMemrefI32(%w) : (memref<*xi32>) -> ()

  // CHECK: {{^}}8
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %corners
      : memref<2x2xi32, strided<[8, 2], offset: 1>> -> memref<i32>, index, index, index, index, index
  vector.print %strides#0 : index

  // CHECK: {{^}}14
  %seven = arith.constant 7 : i32
  %short = memref.alloc(%c1) : memref<?xi32>
  memref.store %seven, %short[%c0] : memref<?xi32>
  %long = memref.realloc %short(%c6) : memref<?xi32> to memref<?xi32>
  %old = memref.atomic_rmw addi %seven, %long[%c0] : (i32, memref<?xi32>) -> i32
  %new = memref.load %long[%c0] : memref<?xi32>
  vector.print %new : i32
  memref.dealloc %long : memref<?xi32>

  // HEAP: {{^}}0 blocks left
  return
}

// Loads and stores of vectors with two dimensions, which upstream does not lower.
// RUN: %fresh && mtlc-run native %s -o p && ./p | FileCheck %s --match-full-lines

memref.global "private" @table : memref<1x3x3xi32> = dense<[[[0, 1, 2], [3, 4, 5], [6, 7, 8]]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<1x3x3xi32>
  %corner = vector.load %table[%c0, %c1, %c1] : memref<1x3x3xi32>, vector<2x2xi32>
  vector.store %corner, %table[%c0, %c0, %c1] : memref<1x3x3xi32>, vector<2x2xi32>
  // CHECK: ( ( 0, 4, 5 ), ( 3, 7, 8 ), ( 6, 7, 8 ) )
  %all = affine.vector_load %table[0, 0, 0] : memref<1x3x3xi32>, vector<3x3xi32>
  vector.print %all : vector<3x3xi32>
  return
}

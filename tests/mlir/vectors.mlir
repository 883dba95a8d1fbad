// RUN: %fresh && %S/Inputs/like-runner %s --lower-vector-multi-reduction --lower-vector-mask \
// RUN:   | FileCheck %s --match-full-lines

memref.global "private" @table : memref<3x4xf32> =
    dense<[[0., 1., 2., 3.], [4., 5., 6., 7.], [8., 9., 10., 11.]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1.0 : f32
  %table = memref.get_global @table : memref<3x4xf32>

  // CHECK: ( ( 10, 11, -1 ), ( -1, -1, -1 ) )
  %edge = vector.transfer_read %table[%c2, %c2], %pad : memref<3x4xf32>, vector<2x3xf32>
  vector.print %edge : vector<2x3xf32>

  // CHECK-NEXT: ( ( 1, 5 ), ( 2, 6 ) )
  %turned = vector.transfer_read %table[%c0, %c1], %pad
      {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xf32>, vector<2x2xf32>
  vector.print %turned : vector<2x2xf32>

  // CHECK-NEXT: ( ( 12, 40 ), ( 16, 52 ) )
  %square = vector.contract {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      %turned, %turned, %turned : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  vector.print %square : vector<2x2xf32>

  // CHECK-NEXT: ( 28, 92 )
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  %sums = vector.multi_reduction <add>, %square, %zeros [0] : vector<2x2xf32> to vector<2xf32>
  vector.print %sums : vector<2xf32>

  // CHECK-NEXT: ( 4, 5, -1, -1 )
  // CHECK-NEXT: 9
  %mask = vector.create_mask %c2 : vector<4xi1>
  %some = vector.mask %mask {
    vector.transfer_read %table[%c1, %c0], %pad : memref<3x4xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  vector.print %some : vector<4xf32>
  %sum = vector.mask %mask {
    vector.reduction <add>, %some : vector<4xf32> into f32
  } : vector<4xi1> -> f32
  vector.print %sum : f32

  // CHECK-NEXT: ( 7, 2, -1, -1 )
  %where = arith.constant dense<[7, 2, 0, 0]> : vector<4xi32>
  %picked = vector.gather %table[%c0, %c0] [%where], %mask, %some
      : memref<3x4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.print %picked : vector<4xf32>

  // CHECK-NEXT: ( 8, 9, 12, 40 )
  vector.transfer_write %square, %table[%c2, %c2] : vector<2x2xf32>, memref<3x4xf32>
  %row = affine.vector_load %table[2, 0] : memref<3x4xf32>, vector<4xf32>
  vector.print %row : vector<4xf32>
  return
}

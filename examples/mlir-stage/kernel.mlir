func.func @multiply(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) {
  linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x32xf32>) outs(%c : memref<32x32xf32>)
  return
}

memref.global "private" constant @threes : memref<32x32xf32> = dense<3.0>
memref.global "private" @product : memref<32x32xf32> = dense<0.0>

// Prints 32 * 3 * 3.
func.func @main() {
  %threes = memref.get_global @threes : memref<32x32xf32>
  %product = memref.get_global @product : memref<32x32xf32>
  call @multiply(%threes, %threes, %product)
      : (memref<32x32xf32>, memref<32x32xf32>, memref<32x32xf32>) -> ()
  %corner = affine.load %product[31, 31] : memref<32x32xf32>
  vector.print %corner : f32
  return
}

// The built-in runtime prints what upstream's libraries do, and the program needs none of them.
// Upstream's bufferization must be told that these functions only read.
// RUN: %fresh && sed -E '/^func.func private/s/tensor<[a-z0-9*<]+>+/& {bufferization.access = "read"}/g' %s > told.mlir
// RUN: %S/Inputs/like-runner told.mlir | FileCheck %s
// RUN: %exits 0 mtlc-run native %s -o program | count 0
// RUN: ./program | sed 's/0x[0-9a-f]*/ADDRESS/' | diff - theirs.txt
// RUN: llvm-readelf --needed-libs program | FileCheck %s --check-prefix=NEEDS
// NEEDS-NOT: {{mlir|MLIR|LLVM|stdc}}
// NEEDS: libc.so
// NEEDS-NOT: {{mlir|MLIR|LLVM|stdc}}

func.func private @printMemrefF32(tensor<*xf32>)
func.func private @printMemrefF64(tensor<*xf64>) attributes {llvm.emit_c_interface}
func.func private @printMemrefF16(tensor<*xf16>) attributes {llvm.emit_c_interface}
func.func private @printMemrefBF16(tensor<*xbf16>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI8(tensor<*xi8>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI16(tensor<*xi16>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI64(tensor<*xi64>)
func.func private @printMemrefInd(tensor<*xindex>)
func.func private @printMemrefC32(tensor<*xcomplex<f32>>)
func.func private @printMemrefShapeF32(tensor<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemref1dF32(memref<2xf32>) attributes {llvm.emit_c_interface}
func.func private @verifyMemRefF32(tensor<*xf32>, tensor<*xf32>) -> i64
    attributes {llvm.emit_c_interface}
func.func private @verifyMemRefI64(tensor<*xi64>, tensor<*xi64>) -> i64
    attributes {llvm.emit_c_interface}
func.func private @rtclock() -> f64
func.func private @nanoTime() -> i64 attributes {llvm.emit_c_interface}

memref.global "private" @pair : memref<2xf32> = dense<[1.5, -2.0]>

func.func @main() {
  // CHECK: ( 1e-07, 1.23457e+08, inf, nan, -0 )
  %floats = arith.constant dense<[1.0e-7, 123456789.0, 0x7F800000, 0x7FC00000, -0.0]>
      : vector<5xf32>
  vector.print %floats : vector<5xf32>
  %bits = arith.constant dense<[true, false]> : vector<2xi1>
  vector.print %bits : vector<2xi1>
  %bytes = arith.constant dense<[-128, 127]> : vector<2xi8>
  vector.print %bytes : vector<2xi8>
  %largest = arith.constant -1 : index
  vector.print %largest : index
  %half = arith.constant 0.3333 : f16
  vector.print %half : f16
  %brain = arith.constant -2.7 : bf16
  vector.print %brain : bf16

  // CHECK: rank = 3 offset = 0 sizes = [2, 3, 2] strides = [6, 2, 1] data =
  %cube = arith.constant dense<[[[1., 2.], [3., 4.], [5., 6.]], [[7., 8.], [9., 10.], [11., 0.5]]]>
      : tensor<2x3x2xf32>
  %0 = tensor.cast %cube : tensor<2x3x2xf32> to tensor<*xf32>
  call @printMemrefF32(%0) : (tensor<*xf32>) -> ()
  call @printMemrefShapeF32(%0) : (tensor<*xf32>) -> ()
  %point = arith.constant dense<2.5> : tensor<f64>
  %1 = tensor.cast %point : tensor<f64> to tensor<*xf64>
  call @printMemrefF64(%1) : (tensor<*xf64>) -> ()
  %column = arith.constant dense<[[0.1], [6.0e-8]]> : tensor<2x1xf16>
  %2 = tensor.cast %column : tensor<2x1xf16> to tensor<*xf16>
  call @printMemrefF16(%2) : (tensor<*xf16>) -> ()
  %row = arith.constant dense<[[0.1, 3.0e20]]> : tensor<1x2xbf16>
  %3 = tensor.cast %row : tensor<1x2xbf16> to tensor<*xbf16>
  call @printMemrefBF16(%3) : (tensor<*xbf16>) -> ()
  %letters = arith.constant dense<[104, 105]> : tensor<2xi8>
  %4 = tensor.cast %letters : tensor<2xi8> to tensor<*xi8>
  call @printMemrefI8(%4) : (tensor<*xi8>) -> ()
  %shorts = arith.constant dense<[-5, 300]> : tensor<2xi16>
  %5 = tensor.cast %shorts : tensor<2xi16> to tensor<*xi16>
  call @printMemrefI16(%5) : (tensor<*xi16>) -> ()
  %longs = arith.constant dense<[-9000000000, 1]> : tensor<2xi64>
  %6 = tensor.cast %longs : tensor<2xi64> to tensor<*xi64>
  call @printMemrefI64(%6) : (tensor<*xi64>) -> ()
  %places = arith.constant dense<[-1, 3]> : tensor<2xindex>
  %7 = tensor.cast %places : tensor<2xindex> to tensor<*xindex>
  call @printMemrefInd(%7) : (tensor<*xindex>) -> ()
  %roots = arith.constant dense<[(0.0, 1.0), (0.5, -1.0)]> : tensor<2xcomplex<f32>>
  %8 = tensor.cast %roots : tensor<2xcomplex<f32>> to tensor<*xcomplex<f32>>
  call @printMemrefC32(%8) : (tensor<*xcomplex<f32>>) -> ()
  %pair = memref.get_global @pair : memref<2xf32>
  call @printMemref1dF32(%pair) : (memref<2xf32>) -> ()

  // CHECK: differences
  // CHECK-NEXT: {{^}}1
  // CHECK-NEXT: {{^}}-1
  // CHECK-NEXT: {{^}}0
  vector.print str "differences\n"
  %near = arith.constant dense<[1.0000001, 2.1]> : tensor<2xf32>
  %exact = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %9 = tensor.cast %near : tensor<2xf32> to tensor<*xf32>
  %10 = tensor.cast %exact : tensor<2xf32> to tensor<*xf32>
  %one = call @verifyMemRefF32(%9, %10) : (tensor<*xf32>, tensor<*xf32>) -> i64
  vector.print %one : i64
  %unlike = call @verifyMemRefF32(%9, %0) : (tensor<*xf32>, tensor<*xf32>) -> i64
  vector.print %unlike : i64
  %none = call @verifyMemRefI64(%6, %6) : (tensor<*xi64>, tensor<*xi64>) -> i64
  vector.print %none : i64

  // The two clocks tell the same time, to within a day.
  // CHECK-NEXT: {{^}}1
  %seconds = call @rtclock() : () -> f64
  %nanoseconds = call @nanoTime() : () -> i64
  %billion = arith.constant 1.0e9 : f64
  %day = arith.constant 86400.0 : f64
  %real = arith.sitofp %nanoseconds : i64 to f64
  %also = arith.divf %real, %billion : f64
  %gap = arith.subf %also, %seconds : f64
  %apart = math.absf %gap : f64
  %agree = arith.cmpf olt, %apart, %day : f64
  vector.print %agree : i1
  return
}

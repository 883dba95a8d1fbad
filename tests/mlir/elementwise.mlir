// Elementwise operations become one loop only where that visits the same elements.
// RUN: %fresh && %S/Inputs/like-runner %s | FileCheck %s
// RUN: mtlc-run native %s -o p --dump-after lower-mlir | FileCheck %s --check-prefix=LOOPS

#same = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>
!grid = memref<3x3xi32>
!corner = memref<2x2xi32, strided<[3, 1], offset: 4>>
func.func private @printMemrefI32(memref<*xi32>)

// LOOPS-LABEL: define void @double(
// LOOPS: phi i64
// LOOPS-NOT: phi
// LOOPS: ret void
func.func @double(%m: memref<?x3xi32>) {
  linalg.add ins(%m, %m : memref<?x3xi32>, memref<?x3xi32>) outs(%m : memref<?x3xi32>)
  return
}

func.func @main() {
  %a = memref.alloca() : !grid
  %b = memref.alloca() : !grid
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}
      outs(%a : !grid) {
  ^bb0(%old: i32):
    %column = linalg.index 1 : index
    %x = arith.index_cast %column : index to i32
    linalg.yield %x : i32
  }
  linalg.generic {indexing_maps = [#turned, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : !grid) outs(%b : !grid) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  }
  %seven = arith.constant 7 : i32
  %corner = memref.subview %a[1, 1] [2, 2] [1, 1] : !grid to !corner
  linalg.fill ins(%seven : i32) outs(%corner : !corner)
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : !grid) outs(%b : !grid) {
  ^bb0(%x: i32, %y: i32):
    %difference = arith.subi %x, %y : i32
    linalg.yield %difference : i32
  }
  linalg.map { arith.muli } ins(%b, %b : !grid, !grid) outs(%a : !grid)
  linalg.elementwise kind = #linalg.elementwise_kind<add> ins(%a, %b : !grid, !grid) outs(%a : !grid)
  %any = memref.cast %a : !grid to memref<?x3xi32>
  call @double(%any) : (memref<?x3xi32>) -> ()

  // CHECK: {{\[}}[0, 4, 12],
  // CHECK-NEXT: [0, 84, 84],
  // CHECK-NEXT: [4, 60, 60]]
  %u = memref.cast %a : !grid to memref<*xi32>
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()
  return
}

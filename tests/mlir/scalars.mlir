// func, arith, cf, scf, affine, index, complex and llvm, mixed in one program.
// RUN: %fresh && %S/Inputs/like-runner %s | FileCheck %s --match-full-lines

llvm.mlir.global internal @counter(40 : i32) : i32
llvm.func @abs(i32) -> i32

func.func private @gcd(%a: i64, %b: i64) -> i64 {
  %zero = arith.constant 0 : i64
  cf.br ^test(%a, %b : i64, i64)
^test(%x: i64, %y: i64):
  %done = arith.cmpi eq, %y, %zero : i64
  cf.cond_br %done, ^out, ^step
^step:
  %r = arith.remui %x, %y : i64
  cf.br ^test(%y, %r : i64, i64)
^out:
  return %x : i64
}

func.func private @divide(%a: i32, %b: i32) -> (i32, i32) {
  %up = arith.ceildivsi %a, %b : i32
  %down = arith.floordivsi %a, %b : i32
  return %up, %down : i32, i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index

  // CHECK: 21
  %a = arith.constant 1071 : i64
  %b = arith.constant 462 : i64
  %f = func.constant @gcd : (i64, i64) -> i64
  %g = func.call_indirect %f(%a, %b) : (i64, i64) -> i64
  vector.print %g : i64

  // CHECK-NEXT: -3
  // CHECK-NEXT: -4
  %n = arith.constant -7 : i32
  %two = arith.constant 2 : i32
  %q:2 = call @divide(%n, %two) : (i32, i32) -> (i32, i32)
  vector.print %q#0 : i32
  vector.print %q#1 : i32

  // CHECK-NEXT: 1024
  %power:2 = scf.while (%i = %c0, %p = %c1) : (index, index) -> (index, index) {
    %more = index.cmp ult(%i, %c10)
    scf.condition(%more) %i, %p : index, index
  } do {
  ^bb0(%i: index, %p: index):
    %next = index.add %i, %c1
    %twice = index.shl %p, %c1
    scf.yield %next, %twice : index, index
  }
  vector.print %power#1 : index

  // CHECK-NEXT: 45
  %sum = scf.parallel (%i) = (%c0) to (%c10) step (%c1) init (%c0) -> index {
    scf.reduce(%i : index) {
    ^bb0(%x: index, %y: index):
      %both = arith.addi %x, %y : index
      scf.reduce.return %both : index
    }
  }
  vector.print %sum : index

  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  scf.forall (%i) in (2) {
    vector.print %i : index
  }

  // CHECK-NEXT: ten
  scf.index_switch %c10
  case 10 {
    vector.print str "ten\n"
    scf.yield
  }
  default {
    vector.print str "other\n"
  }

  // The multiples of three below ten, halved.
  // CHECK-NEXT: 8
  %halves = affine.for %i = 0 to 10 iter_args(%total = %c0) -> index {
    %more = affine.if affine_set<(i) : (i mod 3 == 0, i >= 0, 9 - i >= 0)>(%i) -> index {
      %with = affine.apply affine_map<(i) -> (i floordiv 2)>(%i)
      affine.yield %with : index
    } else {
      affine.yield %c0 : index
    }
    %next = arith.addi %total, %more : index
    affine.yield %next : index
  }
  vector.print %halves : index

  // CHECK-NEXT: 6
  // CHECK-NEXT: 3
  %at:2 = affine.delinearize_index %sum into (8, 7) : index, index
  vector.print %at#0 : index
  vector.print %at#1 : index

  // CHECK-NEXT: 5
  %z = complex.constant [3.0, 4.0] : complex<f64>
  %length = complex.abs %z : complex<f64>
  vector.print %length : f64

  // CHECK-NEXT: 47
  %address = llvm.mlir.addressof @counter : !llvm.ptr
  %count = llvm.load %address : !llvm.ptr -> i32
  %seven = llvm.call @abs(%n) : (i32) -> i32
  %total = arith.addi %count, %seven : i32
  vector.print %total : i32
  return
}

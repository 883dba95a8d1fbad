// Source locations become line tables, with -g only.
// RUN: %fresh && mtlc-run native %s -o p -- -g && ./p
// RUN: llvm-dwarfdump --verify p && llvm-dwarfdump --debug-line p | FileCheck %s
// RUN: mtlc-run native %s -o q -- -g -g0 && llvm-dwarfdump --debug-line q | not grep lines.mlir
// CHECK: name: "lines.mlir"

func.func private @printMemrefF32(tensor<*xf32>)

func.func @twice(%t: tensor<?xf32>) -> tensor<?xf32> {
  // CHECK-DAG: {{^0x[0-9a-f]+ +}}[[#@LINE+1]] 8
  %r = linalg.add ins(%t, %t : tensor<?xf32>, tensor<?xf32>) outs(%t : tensor<?xf32>)
      -> tensor<?xf32>
  return %r : tensor<?xf32>
}

func.func @main() {
  // CHECK-DAG: {{^0x[0-9a-f]+ +}}[[#@LINE+1]] 3
  vector.print str "hello\n"
  // CHECK-DAG: name: "model.py"
  // CHECK-DAG: {{^0x[0-9a-f]+ +}}700 9
  vector.print str "world\n" loc("model.py":700:9)
  return
}

"""A model that is one long function keeps its steps in order, and frees each buffer in time."""

# RUN: %fresh && %python %s > long.mlir && %S/Inputs/watch-heap long.mlir | FileCheck %s
# CHECK: 1548008755920
# CHECK-NEXT: {{^}}0 blocks left, 3 at the peak

T = "tensor<2x2xi64>"
print("func.func @main() {")
print(f"%f0 = arith.constant dense<0> : {T}")
print(f"%f1 = arith.constant dense<1> : {T}")
for n in range(2, 61):
    print(f"%e{n} = tensor.empty() : {T}")
    print(f"%f{n} = linalg.add ins(%f{n - 1}, %f{n - 2} : {T}, {T}) outs(%e{n} : {T}) -> {T}")
print("%c1 = arith.constant 1 : index")
print(f"%fibonacci = tensor.extract %f60[%c1, %c1] : {T}")
print("vector.print %fibonacci : i64")
print("return }")

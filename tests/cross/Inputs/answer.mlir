memref.global @half : memref<i32> = dense<21>

func.func @main() {
  %half = memref.get_global @half : memref<i32>
  %first = memref.load %half[] : memref<i32>
  %total = arith.addi %first, %first : i32
  vector.print %total : i32
  return
}

description: Counts basic blocks with a stage in Rust, and builds the program
stages: [frontend, ./count-blocks.so, emit-x86, link]

description: A program from an x86-64 object
target: x86_64-pc-linux-gnu
stages: [link]

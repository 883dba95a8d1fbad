# Takes all that names a target out of the LLVM IR in FILE, and lets a program's own definitions
# replace the public ones.
file(READ ${FILE} ir)
string(REGEX REPLACE "\n(target |source_filename|!llvm\\.)[^\n]*" "" ir "${ir}")
string(REGEX REPLACE " \"[a-z-]+\"(=\"[^\"]*\")?" "" ir "${ir}")
string(REPLACE "\ndefine dso_local " "\ndefine linkonce hidden " ir "${ir}")
file(WRITE ${FILE} "${ir}")

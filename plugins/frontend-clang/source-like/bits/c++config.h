/* Stands before libstdc++'s own header when the IR is to be like the source. It has std::string
 * instantiated in the program, where a verifier can see it, rather than taken from the library. */
#include_next <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1

/* For the stages that make plain IR: the calls that speak to the verifier, which are built where
 * the editor's builder stands, and what else several of them need. */
#ifndef MTLC_SUPPORT_SPEAK_H
#define MTLC_SUPPORT_SPEAK_H

#include "edit.h"
#include "plain.h"
#include "target.h"

/* `kind` is PLAIN_ASSERT or PLAIN_CHECK. With no condition, the place must not be reached. */
void plain_property(Editor *editor, PlainCall kind, LLVMValueRef condition, const char *class_name,
                    const char *description);
void plain_conservative(Editor *editor, const char *description);
void plain_unsound(Editor *editor, const char *description);
/* Any value of an integer, pointer or floating-point type. */
LLVMValueRef plain_unknown(Editor *editor, LLVMTypeRef type);
void plain_havoc(Editor *editor, LLVMValueRef pointer, LLVMValueRef size);

/* plain_link_models, for models that are loaded already. It takes them over. */
void plain_link_module(Editor *editor, LLVMModuleRef models);
/* Has every use of an alias name the thing itself. */
void plain_resolve_aliases(Editor *editor);
/* An available_externally definition becomes the module's own if it is to be kept, or else a
 * declaration. */
void plain_settle_offered(LLVMValueRef global, bool keep);
/* A function that starts a thread, if the module uses one. */
LLVMValueRef plain_thread_starter(const Editor *editor);

/* A call that a stage has dealt with is marked, so that running the stage again leaves it alone. */
void plain_mark_call(LLVMValueRef call);
bool plain_call_is_marked(LLVMValueRef call);

#endif

/* The keys of a pipeline file. These tables drive the reader's checks, the JSON Schema and the
 * manual. Each ends with a NULL name. */
#ifndef MTLC_KEYS_H
#define MTLC_KEYS_H

#define TRUE_WORDS "true True TRUE yes Yes YES on On ON 1"
#define FALSE_WORDS "false False FALSE no No NO off Off OFF 0"
#define ON_REFUTED_WORDS "fail revert"

typedef struct {
    const char *name;
    const char *shape; /* of the value, by the name of its definition in the schema */
    const char *help;  /* Markdown */
} Key;

extern const Key pipeline_keys[], step_keys[], target_keys[], sweep_keys[];

#endif

/* How a stage adds to the results of a sweep, beyond the host's `count`. These are properties, and
 * are read from the modules that reach the end of the pipeline. */
#ifndef MTLC_MEASURE_H
#define MTLC_MEASURE_H

/* Asks for a `program` to be run, checked against the control and timed, once nothing else is
 * going on. The value is a JSON object, in which any of these may be left out:
 *
 *     arguments, runner    lists of strings that go after and before the program's path
 *     stdin, directory     paths
 *     repeats              timed runs
 *     timeout              seconds for one run; 0 derives it from the control's time
 *     compare              false leaves what the program prints unchecked */
#define MTLC_PROPERTY_RUN "run"

/* Followed by a name. The value is text, which the report compares with the control's. */
#define MTLC_PROPERTY_FUNCTION "function:"

#endif

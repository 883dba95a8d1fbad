mtlc_plugin(lower-exceptions SOURCES clauses.c lower_exceptions.c throwers.c LIBRARIES mtlc-plain)

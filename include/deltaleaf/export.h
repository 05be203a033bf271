#ifndef DELTALEAF_EXPORT_H
#define DELTALEAF_EXPORT_H

/* The libraries hide every symbol that does not carry this mark. */
#define DELTALEAF_API __attribute__((visibility("default")))

#endif

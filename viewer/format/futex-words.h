/* What the recorder and the reader both know of glibc's futex words. */
#pragma once

/* Where a condition has its waiters' pair of words: before glibc 2.41, and from then on. */
enum { CONDITION_WORDS_OLD = 40, CONDITION_WORDS_NEW = 32 };

/*
 * Older glibc joins a thread by a word that holds its id. Newer glibc, from about 2.43, uses one
 * that holds its state, which is at most this and does not say which thread it is.
 */
enum { LAST_JOIN_STATE = 3 };

AC_PREREQ([2.69])
AC_INIT([cvmarkers], [0.1.0])
AC_CONFIG_SRCDIR([include/cvmarkers.h])
AC_CONFIG_AUX_DIR([build-aux/autotools])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_SYS_LARGEFILE
# Position-independent code lets the static library go into a plugin.
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([viewer],
  [AS_HELP_STRING([--disable-viewer], [build the library alone, without cvviz and the plugin])],
  [], [enable_viewer=yes])
AC_ARG_ENABLE([system-tests],
  [AS_HELP_STRING([--disable-system-tests], [let make check run the unit tests alone])])
AM_CONDITIONAL([SYSTEM_TESTS], [test "$enable_system_tests" != no])
AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers],
    [build for make check under AddressSanitizer and UndefinedBehaviorSanitizer, not for use])],
  [], [enable_sanitizers=no])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])
AC_SUBST([ENABLE_SANITIZERS], [$enable_sanitizers])

# make would keep the objects of the other kind of build.
AS_IF([test -f Makefile && ! grep -qx "ENABLE_SANITIZERS = $enable_sanitizers" Makefile],
  [find adapters libcvmarkers tests viewer \( -name '*.o' -o -name '*.lo' \) -exec rm -f {} + 2>/dev/null])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# Many Intel processors are slow at a jump that crosses 32 bytes, which shows in a batched span.
JUMP_CFLAGS=-Wa,-mbranches-within-32B-boundaries
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS $JUMP_CFLAGS"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [], [JUMP_CFLAGS=])
CFLAGS=$saved_CFLAGS
AC_SUBST([JUMP_CFLAGS])

# Both are part of libc from glibc 2.34 on.
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_once], [pthread])

# CMake passes over a library of another word size.
AC_CHECK_SIZEOF([void *])
AC_SUBST([POINTER_SIZE], [$ac_cv_sizeof_void_p])

# CV_REQUIRE(VARIABLE, MODULES)
AC_DEFUN([CV_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [],
  [AC_MSG_ERROR([$2 was not found. build-aux/packages.txt lists what to install; ./quickstart installs it.])])])

CV_REQUIRE([LTTNG_UST], [lttng-ust >= 2.13])

# Debian has OMPT's header among clang's own.
have_ompt=no
saved_CPPFLAGS=$CPPFLAGS
for directory in /usr/include /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include; do
  AS_IF([test -f "$directory/omp-tools.h"], [OMPT_CPPFLAGS="-idirafter $directory"])
done
CPPFLAGS="$CPPFLAGS $OMPT_CPPFLAGS"
AC_CHECK_HEADER([omp-tools.h], [have_ompt=yes],
  [AC_MSG_WARN([omp-tools.h was not found, so programs on LLVM's OpenMP will get no spans. Install libomp-dev.])])
CPPFLAGS=$saved_CPPFLAGS
AC_SUBST([OMPT_CPPFLAGS])
AM_CONDITIONAL([OMPT], [test "$have_ompt" = yes])

AS_IF([test "$enable_viewer" = yes], [
  CV_REQUIRE([GLIB], [glib-2.0 >= 2.68])
  CV_REQUIRE([BABELTRACE], [babeltrace2 >= 2.0])
  CV_REQUIRE([LTTNG_CTL], [lttng-ctl >= 2.13])
  CV_REQUIRE([TRACEEVENT], [libtraceevent])
  CV_REQUIRE([LIBDW], [libdw >= 0.171 libelf zlib liblzma libzstd])
  AC_CHECK_HEADER([elfutils/debuginfod.h], [],
    [AC_MSG_ERROR([libdebuginfod's header was not found. Install libdebuginfod-dev.])])
  AC_CHECK_LIB([iberty], [rust_demangle], [LIBDW_LIBS="$LIBDW_LIBS -liberty"],
    [AC_MSG_ERROR([libiberty, which demangles Rust's names, was not found. Install libiberty-dev.])])
  AS_IF([test "$host_cpu" = x86_64],
    [AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [LIBDW_LIBS="$LIBDW_LIBS -lZydis"],
      [AC_MSG_ERROR([Zydis 4, which decodes instructions, was not found. Install libzydis-dev.])])])
  AC_CHECK_LIB([stdc++], [__cxa_demangle], [LIBDW_LIBS="$LIBDW_LIBS -lstdc++"],
    [AC_MSG_ERROR([libstdc++, which demangles C++ names, was not found. Install g++.])])
  CV_REQUIRE([ARCHIVE], [libarchive >= 3.3.3])
  CV_REQUIRE([EXPAT], [expat])
  CV_REQUIRE([JSON_C], [json-c >= 0.15])
  CV_REQUIRE([SECCOMP], [libseccomp >= 2.5])
  CV_REQUIRE([SQLITE], [sqlite3])
  CV_REQUIRE([MICROHTTPD], [libmicrohttpd >= 0.9.71])
])
AC_ARG_WITH([bpf],
  [AS_HELP_STRING([--without-bpf],
    [build without the eBPF source, which needs x86-64, clang and libbpf (default: with, if those are there)])])
AC_ARG_VAR([CLANG], [the compiler of the eBPF programs])
have_bpf=no
AS_IF([test "$enable_viewer" = yes && test "$with_bpf" != no && test "$host_cpu" = x86_64], [
  AC_CHECK_PROGS([CLANG], [clang])
  PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [test -z "$CLANG" || have_bpf=yes], [:])
  # The kernel's headers for this processor are not on the path for the target bpf.
  BPF_CFLAGS="-target bpf -D__x86_64__ -Wall -idirafter /usr/include/`$CC -print-multiarch`"
  AS_IF([test "$enable_werror" = yes], [BPF_CFLAGS="$BPF_CFLAGS -Werror"])
  AS_IF([test "$have_bpf" = no],
    [LIBBPF_LIBS=
     AC_MSG_WARN([clang or libbpf 1.0 was not found, so cvviz will record through perf events, which costs more.])])
])
AS_IF([test "$with_bpf" = yes && test "$have_bpf" = no],
  [AC_MSG_ERROR([--with-bpf needs x86-64, clang and libbpf 1.0. Install clang and libbpf-dev.])])
AC_SUBST([BPF_CFLAGS])
AM_CONDITIONAL([BPF], [test "$have_bpf" = yes])
AM_CONDITIONAL([VIEWER], [test "$enable_viewer" = yes])

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

# The system's interpreter comes first: it is the one that sees the distribution's packages.
AC_ARG_VAR([PYTHON], [the Python that the bindings are installed for, and that runs the system tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

# Where that Python looks below the prefix. Debian's has one place for /usr/local, and one for /usr.
AC_ARG_VAR([pythondir], [where the Python package is installed])
AS_IF([test -z "$pythondir"], [
  AS_IF([test "$prefix" = NONE], [python_prefix=$ac_default_prefix], [python_prefix=$prefix])
  pythondir=`"$PYTHON" -c 'import site, sys
own = @<:@path for path in site.getsitepackages() if path.startswith(sys.argv@<:@1@:>@ + "/lib")@:>@
print(own@<:@0@:>@.replace(sys.argv@<:@1@:>@, "${prefix}", 1))' "${python_prefix%/}" 2>/dev/null` ||
    pythondir=`"$PYTHON" -c 'import sys
print("${prefix}/lib/python%d.%d/site-packages" % sys.version_info@<:@:2@:>@)' 2>/dev/null` ||
    pythondir='${prefix}/lib/python3/dist-packages'
])

AC_CONFIG_FILES([Makefile cvmarkers.pc:build-aux/cvmarkers.pc.in])
AC_CONFIG_FILES([cvmarkers-vs.pc:build-aux/cvmarkers-vs.pc.in])
AC_OUTPUT

AC_INIT([Beamflow], [1.0.0], [], [beamflow])

dnl Autoconf removes core dumps after each probe, and would complain of our folder of that name.
rm() {
  for bf_word do
    shift
    test "$bf_word" = core || set -- "$[@]" "$bf_word"
  done
  command rm "$[@]"
}

AC_CONFIG_SRCDIR([core/beamflow.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl -O3 vectorises the loops that convert samples.
: ${CFLAGS="-O3 -g"}
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68 gmodule-no-export-2.0])
PKG_CHECK_MODULES([JSON], [json-glib-1.0])
PKG_CHECK_MODULES([OPENCL], [OpenCL])
PKG_CHECK_MODULES([TIFF], [libtiff-4 >= 4.5])
PKG_CHECK_MODULES([FORMATS], [hdf5 libjpeg libpng zlib])
PKG_CHECK_MODULES([CODECS], [blosc >= 1.16 cfitsio libdeflate liblz4 libzstd])

PKG_CHECK_MODULES([ZMQ], [libzmq], [have_zmq=yes], [have_zmq=no])
AM_CONDITIONAL([WITH_ZMQ], [test "$have_zmq" = yes])

PKG_CHECK_MODULES([HTTPD], [libmicrohttpd >= 0.9.71], [have_httpd=yes], [have_httpd=no])
AM_CONDITIONAL([WITH_VIEWER], [test "$have_httpd" = yes])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build for clusters])], [], [with_mpi=check])
AS_IF([test "$with_mpi" != no],
      [PKG_CHECK_MODULES([MPI], [ompi-c], [with_mpi=yes],
                         [AS_IF([test "$with_mpi" = yes], [AC_MSG_ERROR([$MPI_PKG_ERRORS])], [with_mpi=no])])])
AM_CONDITIONAL([WITH_MPI], [test "$with_mpi" = yes])

AC_CHECK_PROG([G_IR_COMPILER], [g-ir-compiler], [g-ir-compiler])
AM_CONDITIONAL([WITH_TYPELIB], [test -n "$G_IR_COMPILER"])

AC_ARG_VAR([VKFFT_CFLAGS], [compiler flags that find vkFFT.h])
AC_MSG_CHECKING([for vkFFT.h])
for folder in /usr/include/vkfft /usr/include/vkFFT /usr/include/VkFFT /usr/local/include/vkFFT /usr/local/include /usr/include; do
  AS_IF([test -z "$VKFFT_CFLAGS" && test -f "$folder/vkFFT.h"], [VKFFT_CFLAGS="-idirafter $folder"])
done
AS_IF([test -n "$VKFFT_CFLAGS"], [AC_MSG_RESULT([$VKFFT_CFLAGS])],
      [AC_MSG_ERROR([VkFFT was not found; install libvkfft-dev or set VKFFT_CFLAGS])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([uninstalled:tools/uninstalled.in], [chmod +x uninstalled])
AC_OUTPUT

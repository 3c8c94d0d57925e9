# For scripts that hold the tree to release 0.1.0. README.md says what is in $RELEASE.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
export RELEASE=$SRC/test/compat/0.1.0

# unpack NAME: the archive of that name, into a folder of that name.
unpack() {
    mkdir "$1" && tar -xzf "$RELEASE/$1.tar.gz" --no-same-owner -C "$1"
}

has_ucx() {
    [ -e "$PREFIX/lib/tessera/mca_spml_ucx.so" ]
}

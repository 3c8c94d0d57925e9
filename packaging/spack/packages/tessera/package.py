# In a release or a clone: spack repo add packaging/spack && spack dev-build tessera@0.1.0
# There is no license(): the project has named no licence.
from spack.package import *


class Tessera(AutotoolsPackage):
    """OpenSHMEM 1.6 library, compiler wrappers and launcher. No licence has been named."""

    # Releases have no public address, so Spack is given the source.
    url = "file:///tessera-0.1.0.tar.gz"
    manual_download = True

    version("0.1.0")

    variant("ucx", default=True, description="Reach other nodes through UCX")
    variant("ofi", default=False, description="Reach other nodes through libfabric")
    variant("fortran", default=True, description="Build oshfort, shmem.fh and the module")
    variant("static", default=False, description="Build libtessera.a too")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("pkgconfig", type="build")
    for tool in ("autoconf", "automake", "libtool", "m4", "perl"):
        depends_on(tool, type="build")
    depends_on("pmix@4:")
    depends_on("hwloc@2:")
    depends_on("libevent")
    depends_on("ucx@1.13:", when="+ucx")
    depends_on("libfabric@1.9:", when="+ofi")

    def autoreconf(self, spec, prefix):
        if not can_access("configure"):
            which("perl")("autogen.pl")

    def configure_args(self):
        spec = self.spec
        # Spack's own compiler wrappers work only during a build, and oshcc keeps these names.
        args = [f"CC={self.compiler.cc}", f"CXX={self.compiler.cxx}"]
        if spec.satisfies("+fortran"):
            args.append(f"FC={self.compiler.fc}")
        for name in ("pmix", "hwloc", "libevent", "ucx", "libfabric"):
            wanted = spec.dependencies(name)
            args.append(f"--with-{name}={spec[name].prefix}" if wanted else f"--without-{name}")
        return args + self.enable_or_disable("fortran") + self.enable_or_disable("static")

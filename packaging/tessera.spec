# rpmbuild -tb tessera-VERSION.tar.gz
# A prefix of its own, as Fedora's MPI libraries have, since their commands have the same names.
%global home %{_libdir}/tessera
# Programs and tools find the private libraries by run paths.
%global __brp_check_rpaths %{nil}
%global __provides_exclude_from ^%{home}/.*$
%global __requires_exclude ^libtessera.*$
# libtessera.a is linked from the objects' machine code.
%global _lto_cflags %{nil}

Name:           tessera
Version:        0.1.0
Release:        1%{?dist}
Summary:        OpenSHMEM 1.6 library, compiler wrappers and launcher
License:        No licence has been named
Source0:        tessera-%{version}.tar.gz
BuildRequires:  gcc gcc-c++ gcc-gfortran make pkgconfig
BuildRequires:  hwloc-devel libevent-devel libfabric-devel pmix-devel ucx-devel
Requires:       gcc
Recommends:     gcc-c++ gcc-gfortran Lmod

%description
Tessera is installed in %{home}, so that it can stand beside Open MPI.
Use "module load tessera", or put %{home}/bin first in PATH.

%prep
%setup -q

%build
%{?set_build_flags}
./configure --prefix=%{home} --sysconfdir=%{_sysconfdir}/tessera --enable-fortran --enable-static
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
mkdir -p %{buildroot}%{_datadir}/modulefiles
ln -s %{home}/share/modulefiles/tessera %{buildroot}%{_datadir}/modulefiles/tessera

%files
%{home}
%{_datadir}/modulefiles/tessera
%dir %{_sysconfdir}/tessera
%config(noreplace) %{_sysconfdir}/tessera/tessera-mca-params.conf

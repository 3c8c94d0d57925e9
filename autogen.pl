#!/usr/bin/env perl
# Prepares a git checkout for ./configure. Every Makefile.mk and every test/*/*.test in the tree
# joins the build, so a new component or test edits no central list.
use strict;
use warnings;
use File::Basename qw(dirname);
use File::Find qw(find);

chdir dirname($0) or die "autogen.pl: cannot enter the source folder: $!\n";

my @fragments;
find({ no_chdir => 1, wanted => sub { push @fragments, $_ if m{/Makefile\.mk$} } },
    qw(include opal oshmem mca test examples docs packaging));

open my $out, '>', 'config/found.mk' or die "autogen.pl: cannot write config/found.mk: $!\n";
print {$out} "# Written by autogen.pl.\n";
print {$out} "include $_\n" for sort @fragments;
print {$out} "TESTS += $_\n" for sort glob 'test/*/*.test';
close $out or die "autogen.pl: cannot write config/found.mk: $!\n";

system(qw(autoreconf --install)) == 0
  or die "autogen.pl: autoreconf failed. It needs autoconf, automake, libtool and pkg-config.\n";

#!/usr/bin/env perl
# Keeps the table at the end of docs/parameters.md equal to what the library registers.
#
#   oshmem_info --all --parsable | parameter_table.pl docs/parameters.md           rewrites it
#   oshmem_info --all --parsable | parameter_table.pl --check docs/parameters.md   compares
#
# --check passes over components that this build lacks, such as those for UCX.
use strict;
use warnings;

my $check = @ARGV && $ARGV[0] eq '--check' && shift;
my $page  = shift // die "usage: oshmem_info --all --parsable | $0 [--check] PAGE\n";

my (%parameters, %owners);
while (<STDIN>) {
    my ($owner, $name, $key, $value) = /^mca:(\w+:\w+):param:(\w+):(\w+):(.*)$/ or next;
    $parameters{$name}{$key} = $value =~ s/\|/\\|/gr =~ s/</&lt;/gr;
    $owners{ $owner =~ tr/:/_/r } = 1;
}
%parameters or die "$0: no parameters on standard input\n";

my @rows = map {
    my $p = $parameters{$_};
    sprintf "| `%s`%s | %s | %s | %s |\n", $_, $p->{job_wide} eq 'true' ? ' †' : '',
      length $p->{default} ? "`$p->{default}`" : '', $p->{takes} =~ s/^a size.*/a size/r, $p->{help};
} sort keys %parameters;

open my $in, '<', $page or die "$0: cannot read $page: $!\n";
my $text = do { local $/; <$in> };
my ($head, $table) = $text =~ /\A(.*^\| Parameter \| Default [^\n]*\n[-| ]+\n)(.*)\z/ms
  or die "$0: $page has no table of parameters\n";

if ($check) {
    my %count;
    $count{$_}++ for @rows;
    $count{$_}-- for grep { !/^\| `([a-z]+_(?:ucx|ofi|ucc))_/ || $owners{$1} } split /^/, $table;
    my @different = grep { $count{$_} } sort keys %count;
    print $count{$_} > 0 ? 'missing: ' : 'stale: ', $_ for @different;
    die "$page is out of date. Run: oshmem_info --all --parsable | $0 $page\n" if @different;
    exit 0;
}
open my $out, '>', $page or die "$0: cannot write $page: $!\n";
print {$out} $head, @rows;
close $out or die "$0: cannot write $page: $!\n";

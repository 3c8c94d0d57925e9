#!/usr/bin/env perl
# Usage: parameters.pl FILE
# Sets each parameter of FILE to each value that it took, and looks at what oshmem_info makes of it.
# A parameter or a choice may be listed under a new name, so long as the old one still sets it.
use strict;
use warnings;

# Each list holds ways to write one value, the usual one first.
sub values_of {
    local ($_) = @_;
    return map { [split /=/] } split /, /, $1 if /^one of (.*)/;
    return [$1], [$2] if /^an integer from (\d+) to (\d+)$/;
    return [32, '0x20'], [-1] if /^an integer$/;
    return [65536, '64k'], [1610612736, '1.5g'] if /^a size/;
    return [qw(true yes on 1)], [qw(false no off 0)] if /^true or false$/;
    return if /^text$/;
    die "cannot read: $_\n";
}

# The parameters that are set, as "NAME=VALUE".
sub listed {
    my (@settings) = @_;
    my $options = join ' ', map { "--mca $_" } @settings;
    my $text = qx(oshmem_info --all --parsable $options 2>&1);
    my @complaints = grep { !/^tessera: \w+: component \w+ (found|is a)/ }
      $text =~ /^(tessera:.*\n)/gm;
    die "@complaints" if $? || @complaints;
    $text =~ s/^.*:param:$_:.*\n//gm for $text =~ /:param:(\w+):help:Another name for /g;
    my @set = $text =~ /:param:(\w+:value:.*)\n.*:source:command line$/gm;
    @set == @settings or die "these set only @set: $options\n";
    return map { s/:value:/=/r } @set;
}

my %values = map { /^(\w+): (.*)/ or die "cannot read: $_"; $1 => [values_of($2)] } <>;
for my $name (sort keys %values) {
    my %seen;
    for my $spellings (@{ $values{$name} }) {
        my ($usual, @aliases) = @$spellings;
        my ($meaning) = listed("$name $usual");
        die "$name: $usual now means the same as $seen{$meaning}\n" if exists $seen{$meaning};
        die "$name: $usual gives $meaning\n" if $usual =~ /^-?\d+$/ && $meaning !~ /=$usual$/;
        $seen{$meaning} = $usual;
        (listed("$name $_"))[0] eq $meaning or die "$name: $_ no longer means $usual\n" for @aliases;
    }
}

# No two have become one.
listed(map { "$_ $values{$_}[0][0]" } grep { @{ $values{$_} } } keys %values);
print scalar(keys %values), " parameters\n";

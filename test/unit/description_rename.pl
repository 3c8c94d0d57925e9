#!/usr/bin/env perl
# Usage: description_rename.pl hide FILE...    in place, in description files
#        description_rename.pl restore <GENERATED
# Gives every parameter, family, routine and body function a name that says nothing, or undoes that
# in what was generated. Letters are shifted by 13, and zq and qz enclose each run of them.
use strict;
use warnings;

sub shifted { $_[0] =~ tr/a-zA-Z/n-za-mN-ZA-M/r }
sub hidden  { $_[0] =~ s/([a-zA-Z]+)/'zq' . shifted($1) . 'qz'/ger }

if (shift eq 'restore') {
    print s/zq([a-zA-Z]+?)qz/shifted($1)/ger while <STDIN>;
    exit;
}

($^I, $/) = ('', undef);
while (<>) {
    s/^(family | +name +)([\w*]+)/$1 . hidden($2)/gme;
    s/\b(tsr_api_\w+|TSR_AMO_(?:POST|START|RETURN))/hidden($1)/ge;
    my %parameters = map { $_ => hidden($_) } /(\w+) @/g;
    s{^( +(?:form|body) )(.*(?:\n {9}.*)*)}{
        my ($keyword, $text) = ($1, $2);
        $keyword . $text =~ s{(?<![@\w])(\w+)}{$parameters{$1} // $1}ger;
    }gme;
    print;
}

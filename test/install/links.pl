#!/usr/bin/env perl
# Usage: links.pl PAGE...
# Prints each relative link of these Markdown pages that leads to no file or heading, and then fails.
use strict;
use warnings;
use File::Basename;

# The page without its fenced code.
sub prose {
    my ($page) = @_;
    open my $in, '<:encoding(UTF-8)', $page or die "$0: cannot read $page: $!\n";
    local $/;
    return <$in> =~ s/^```.*?^```//msgr;
}

# The anchors that GitHub gives to the headings. It numbers those that repeat.
sub anchors {
    my %seen;
    return map { $seen{$_}++ ? "$_-" . ($seen{$_} - 1) : $_ }
      map { lc =~ s/[^\w -]//gr =~ tr/ /-/r } prose(@_) =~ /^#+ +(.*?) *$/mg;
}

@ARGV or die "usage: $0 PAGE...\n";
my $broken = 0;
for my $page (@ARGV) {
    for my $link (prose($page) =~ s/`[^`\n]*`//gr =~ /\]\(([^)\s]+)/g) {
        next if $link =~ /^[a-z]+:/;
        my ($path, $anchor) = split /#/, $link, 2;
        my $target = length $path ? dirname($page) . "/$path" : $page;
        next if -e $target && (!defined $anchor || grep { $_ eq $anchor } anchors($target));
        print "$page: $link: no such ", -e $target ? 'heading' : 'file', "\n";
        $broken = 1;
    }
}
exit $broken;

#!/usr/bin/env perl
# Usage: test/bench/chart.pl docs/performance.md >docs/performance.svg
# Draws the tables that compare.pl prints, so that the chart has no figures of its own.
use strict;
use warnings;
use List::Util qw(max min);
use POSIX qw(ceil floor);

my @series = (
    { name => 'Floor', mark => '<path d="M%d %dm0 -7v14" stroke="#333" stroke-width="2"/>', column => 2 },
    { name => 'Open MPI', mark => '<path d="M%d %dm0 -6l6 6l-6 6l-6 -6z" fill="#d55e00"/>', column => 1 },
    { name => 'Tessera', mark => '<circle cx="%d" cy="%d" r="4.5" fill="#0072b2"/>', column => 0 },
);
my ($left, $right, $width, $top, $line) = (120, 690, 760, 56, 18);

# A line of the chart is a title, or a row that the peer has run: [NAME, RATIO, NANOSECONDS...].
my (@lines, @columns, $title, $unit);
while (<>) {
    $title = $1 if /^### (.*\S)/;
    @columns = () if /^#/;
    $unit = $1 eq 'Nano' ? 1 : 1e6 if /^(Nano|Milli)seconds/;
    next unless /^\|/;
    my ($name, @cells) = map { s/^\s+|\s+$|,//gr } split /\|/, s/^\|//r;
    @columns = @cells if $name eq 'Row';
    my %cell;
    @cell{@columns} = @cells;
    next unless $unit && ($cell{Ratio} // '') =~ /^([\d.]+)×$/;
    my $ratio = sprintf $1 < 10 ? '%.1f' : '%.0f', $1;
    push @lines, $title if $title;
    undef $title;
    push @lines, [ $name, $ratio, map { $_ ? $_ * $unit : undef } @cell{ 'Tessera', 'Open MPI', 'Floor' } ];
}
my @powers = map { log() / log 10 } grep { defined } map { @$_[ 2 .. 4 ] } grep { ref } @lines;
@powers or die "chart.pl: the input has no table from compare.pl with Open MPI's times.\n";
my ($low, $high) = (floor(min(@powers) * 2) / 2, ceil(max(@powers) * 2) / 2);
my $bottom = $top + $line * @lines;

sub x_of { return $left + ($right - $left) * (log(shift) / log(10) - $low) / ($high - $low) }

sub text {
    my ($x, $y, $words, $style) = @_;
    $words =~ s/([&<>])/'&#' . ord($1) . ';'/ge;
    printf qq(<text x="%d" y="%d"%s>%s</text>\n), $x, $y + 4, $style ? " $style" : '', $words;
}

printf qq(<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif")
  . qq( font-size="12">\n<rect width="100%%" height="100%%" fill="#fff"/>\n), $width, $bottom + 28;
text(8, 14, 'Time, on a logarithmic scale: further left is faster');
for my $i (0 .. $#series) {
    printf "$series[$i]{mark}\n", 620 - 100 * $i, 14;
    text(630 - 100 * $i, 14, $series[$i]{name});
}
for my $power (ceil($low) .. floor($high)) {
    my $x = x_of(10**$power);
    printf qq(<path d="M%d %dV%d" stroke="#e4e4e4"/>\n), $x, $top - 10, $bottom;
    my $label = 10**($power % 3) . ' ' . (qw(ns µs ms s))[ $power / 3 ];
    text($x, $_, $label, 'text-anchor="middle" fill="#555"') for $top - 18, $bottom + 12;
}
text($width - 8, $top, 'Ratio', 'text-anchor="end" font-weight="bold"');
for my $i (0 .. $#lines) {
    my $y = $top + $line * $i;
    if (!ref $lines[$i]) {
        text(8, $y, $lines[$i], 'font-weight="bold"');
        next;
    }
    my ($name, $ratio, @times) = @{ $lines[$i] };
    text(16, $y, $name);
    text($width - 8, $y, "$ratio×", 'text-anchor="end"');
    printf qq(<path d="M%d %dH%d" stroke="#aaa"/>\n), x_of($times[0]), $y, x_of($times[1]);
    printf "$_->{mark}\n", x_of($times[ $_->{column} ]), $y for grep { $times[ $_->{column} ] } @series;
}
print "</svg>\n";

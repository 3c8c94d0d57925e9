# What the benchmark scripts share.
package Bench;
use strict;
use warnings;
use Exporter qw(import);
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

our @EXPORT_OK = qw(median number run_job);

# Returns a command's output and its nanoseconds. If it fails, says so and returns nothing.
sub run_job {
    my ($seconds, @command) = @_;
    my $start = clock_gettime(CLOCK_MONOTONIC);
    open my $job, '-|', 'timeout', '--foreground', '-k', 5, $seconds, @command
      or die "cannot run timeout: $!\n";
    my $output = join '', <$job>;
    return ($output, 1e9 * (clock_gettime(CLOCK_MONOTONIC) - $start)) if close $job;
    warn $? >> 8 == 124 ? 'timed out' : 'failed', ": @command\n$output";
    return;
}

sub median {
    my @sorted = sort { $a <=> $b } @{ $_[0] // return undef };
    return ($sorted[ $#sorted / 2 ] + $sorted[ @sorted / 2 ]) / 2;
}

sub number {
    my $value = shift // return '';
    return sprintf '%.2f', $value if $value < 10;
    return sprintf '%.1f', $value if $value < 100;
    return sprintf('%.0f', $value) =~ s/(?<=\d)(?=(\d{3})+$)/,/gr;
}

1;

#!/usr/bin/env perl
# Runs arrays.c and footprint.c with Tessera and as plain processes, and prints Markdown tables.
use strict;
use warnings;
use File::Temp qw(tempdir);
use FindBin qw($RealBin);
use Getopt::Long;
use lib $RealBin;
use Bench qw(median number run_job);

my $usage = <<'END';
Usage: test/bench/memory.pl [OPTIONS]
  --pes LIST     the job sizes of the second table (default 2,16,160,256)
  --repeats N    runs of each job; the median is shown (default 5)
  --prefix DIR   Tessera's installation (default: that of `make stage` in build/)
END
my %option = (pes => '2,16,160,256', repeats => 5, prefix => "$RealBin/../../build/stage/usr/local");
GetOptions(\%option, qw(pes=s repeats=i prefix=s help)) && !@ARGV && $option{repeats} > 0 or die $usage;
if ($option{help}) { print $usage; exit }

my $work = tempdir(CLEANUP => 1);
for my $name (qw(arrays footprint)) {
    system("$option{prefix}/bin/oshcc", '-O2', split(' ', $ENV{TEST_CFLAGS} // ''),
        "$RealBin/$name.c", '-o', "$work/$name") == 0
      && system(qw(cc -O2 -DPLAIN), "$RealBin/$name.c", '-o', "$work/plain_$name") == 0
      or die "memory.pl: $name.c does not build. Run ./quickstart run, or give --prefix.\n";
}
my @oshrun = ("$option{prefix}/bin/oshrun", '-n');

# table(CORNER, [ROW...], [HEADING, PES, COMMAND...]...): the columns take turns.
sub table {
    my ($corner, $rows, @columns) = @_;
    my %values;
    for my $column ((@columns) x $option{repeats}) {
        my ($heading, $pes, @command) = @$column;
        my $cold = '';
        if ($rows->[0] eq 'first_touch_cold') {
            my ($output) = run_job(300, @command) or exit 1;
            $cold = $output =~ /^first_touch (.*)/m ? "first_touch_cold $1\n" : '';
        }
        my ($output, $time) = run_job(300, @command) or exit 1;
        $output .= $cold;
        my %row = (job_ms_per_pe => $time / 1e6 / $pes, $output =~ /^(\w+) ([\d.]+)$/mg);
        push @{ $values{$heading}{$_} }, $row{$_} // die "memory.pl: no $_ from @command\n" for @$rows;
    }
    print join(' | ', "| $corner", map { $_->[0] } @columns), " |\n|---", '|--:' x @columns, "|\n";
    for my $row (@$rows) {
        print join(' | ', "| $row", map { number(median($values{ $_->[0] }{$row})) } @columns), " |\n";
    }
    print "\n";
}

table('256 MiB', [qw(first_touch_cold first_touch sweep random columns faults huge_mib)],
    map {
        ([ "Plain $_", 1, "$work/plain_arrays", $_ ],
         [ "Huge pages $_", 2, @oshrun, qw(2 --mca oshmem_huge_pages auto), "$work/arrays", $_ ],
         [ "Small pages $_", 2, @oshrun, 2, "$work/arrays", $_ ])
    } qw(static heap));
table('Per PE', [qw(resident private page_tables job_ms_per_pe)],
    [ 'Plain process', 1, "$work/plain_footprint" ],
    map { [ "$_ PEs", $_, @oshrun, $_, "$work/footprint" ] } split /,/, $option{pes});

#!/usr/bin/env perl
# Runs bench.c on Tessera, on Open MPI and on the bare floor in turn, and prints Markdown tables.
use strict;
use warnings;
use Cwd qw(abs_path);
use File::Temp qw(tempdir);
use FindBin qw($RealBin);
use Getopt::Long;
use List::Util qw(any pairs pairkeys shuffle uniq);
use POSIX ();
use lib $RealBin;
use Bench qw(median number run_job);

my $usage = <<'END';
Usage: test/bench/compare.pl [OPTIONS]
  --suite LIST       node (2 PEs), crowded (8 PEs), hogs (8 beside other work), tcp (UCX on
                     loopback), start, or all (default node)
  --rows LIST        only these rows, such as p8,barrier
  --repeats N        runs of each library; the median is shown (default 5)
  --far NANOSECONDS  the round trip of a cache line above which a run counts as far (default 280)
  --no-peer          leave out Open MPI
  --quick            check the results only: the times mean nothing
  --prefix DIR       Tessera's installation (default: that of `make stage` in build/)
  --peer-prefix DIR  Open MPI's installation (default /usr)
  --timeout SECONDS  limit for one run (default 120)
The status is 0 if every run verified, whether or not the goals were met.
END

# A goal is the peer's time divided by ours. 'floor' and 'set' ask for a time level with the
# floor's, or with that of our own active-set form; 'ms' for one under a millisecond.
my $level = 1.05;
my $tries = 4;    # runs for each one that is wanted with the processors near
sub team_rows { return map { ("team_$_" => 'set') } @_ }
my %suites = (
    node => {
        title => 'One node, 2 PEs', pes => 2, probe => 1, floor => 1,
        goals => [
            p8 => 10, p8_quiet => 8, g8 => 15, fadd => 7, static_g8 => 100, static_fadd => 50,
            pingpong => 1.3, put64k => 'floor', put1m => 'floor', static_put64k => 2.3,
            iput4k => 35, iget4k => 70, barrier => 3.5, sum8 => 4, sum8k => 6, sum1m => 6,
            bcast8 => 3, bcast1m => 3.5, collect => 3, alltoall1k => 3, malloc_free => 3.5,
            lock => 2, team_rows(qw(sum8 sum8k sum1m bcast8 bcast1m collect alltoall1k)) ],
    },
    crowded => {
        title => 'One node, 8 PEs', pes => 8,
        goals => [
            barrier => 3, sum8 => 3, collect => 4, alltoall1k => 2, sum8k => 6, sum1m => 3,
            team_rows(qw(sum8 collect alltoall1k sum8k sum1m)) ],
    },
    hogs => { title => '8 PEs beside two processor hogs', pes => 8, hogs => 2, goals => [ barrier => 'ms' ] },
    tcp => {
        title => 'UCX over TCP, 2 PEs', pes => 2, probe => 1, tls => 'tcp,self',
        tessera => [qw(--mca spml ucx)], peer => ['--mca', 'btl', 'tcp,self'],
        goals => [
            p8 => 10, iput4k => 100, iget4k => 100, put1m => 3,
            map { $_ => 1 } qw(g8 fadd p8_quiet pingpong barrier sum8 sum1m) ],
    },
    start => { title => 'A whole job, 2 and 16 PEs', goals => [ start2 => 8, start16 => 6 ] },
);

my %option = (suite => 'node', repeats => 5, far => 280, peer => 1, timeout => 120, 'peer-prefix' => '/usr',
    prefix => "$RealBin/../../build/stage/usr/local");
GetOptions(\%option, qw(suite=s rows=s repeats=i far=i peer! quick prefix=s peer-prefix=s timeout=i help))
  && !@ARGV && $option{repeats} > 0 or die $usage;
if ($option{help}) { print $usage; exit }

my @suites = $option{suite} eq 'all' ? qw(node crowded hogs tcp start) : split /,/, $option{suite};
$suites{$_} or die "compare.pl: there is no suite '$_'.\n$usage" for @suites;
my @known = uniq map { pairkeys @{ $suites{$_}{goals} } } @suites;
my %wanted = map { $_ => 1 } $option{rows} ? split /,/, $option{rows} : @known;
for my $row (keys %wanted) {
    any { $_ eq $row } @known or die "compare.pl: no row '$row' in $option{suite}. Rows: @known\n";
}
-x "$option{prefix}/bin/oshcc"
  or die "compare.pl: no oshcc in $option{prefix}/bin. Run ./quickstart run, or give --prefix.\n";
!$option{peer} || -x "$option{'peer-prefix'}/bin/oshcc"
  or die "compare.pl: no Open MPI. Install openmpi-bin and libopenmpi-dev, or give --no-peer.\n";

my ($ours, $theirs) = map { abs_path($_) // $_ } @option{qw(prefix peer-prefix)};
my $work = tempdir(CLEANUP => 1);
my %compiler = (
    tessera => [ "$ours/bin/oshcc", '-O2' ],
    peer    => [ "$theirs/bin/oshcc", '-O2' ],
    floor   => [ qw(cc -O3 -march=native -D_GNU_SOURCE), "-I$RealBin/floor" ],
);
# Open MPI 4.1 crashes at exit with its memory patcher. Nothing leaves the loopback interface.
my %launcher = (
    tessera => ["$ours/bin/oshrun"],
    peer    => [ "$theirs/bin/oshrun", qw(--allow-run-as-root --oversubscribe --mca memory ^patcher
            --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo) ],
);
$ENV{UCX_NET_DEVICES} = 'lo';
$| = 1;

my (%built, $failed);

# Returns the job's output and its nanoseconds, or nothing if it failed.
sub run {
    my ($library, $suite, $pes, @arguments) = @_;
    $built{$library} ||=
      system(@{ $compiler{$library} }, split(' ', $library eq 'tessera' && $ENV{TEST_CFLAGS} || ''),
        "$RealBin/bench.c", '-o', "$work/$library") == 0
      or die "compare.pl: the benchmark does not build for $library.\n";

    local $ENV{UCX_TLS} = $suite->{tls};
    delete $ENV{UCX_TLS} unless $suite->{tls};
    local $ENV{BENCH_PROBE} = "$work/probe";
    open my $probe, '>', $ENV{BENCH_PROBE} or die "compare.pl: $ENV{BENCH_PROBE}: $!\n";
    truncate $probe, 4096;
    delete $ENV{BENCH_PROBE} unless $suite->{probe} && !$option{quick};
    my @launch = $launcher{$library}
      ? (@{ $launcher{$library} }, @{ $suite->{$library} // [] }, '-n', $pes) : ();
    my @result = run_job($option{timeout}, @launch, "$work/$library", @arguments);
    $failed = 1 unless @result;
    return @result;
}

# One run of a library: row => [nanoseconds, round trip].
sub measure {
    my ($library, $suite, @rows) = @_;
    @rows = grep { !/^team_/ } @rows if $library ne 'tessera';
    @rows = uniq map { s/^static_//r } @rows if $library eq 'floor';
    return unless @rows;
    my %time;
    if ($suite->{pes}) {
        my ($output) = run($library, $suite, $suite->{pes}, $option{quick} ? '--quick' : (), @rows);
        $output //= '';
        $time{$1} = [ $2, $3 || 0 ] while $output =~ /^(\w+) ([\d.]+) ?(\d*)$/mg;
    } else {
        for my $pes (map { s/^start//r } @rows) {
            my ($output, $time) = run($library, $suite, $pes, 'start');
            $time{"start$pes"} = [ $time, 0 ] if ($output // '') =~ /^started $pes PEs$/m;
        }
    }
    $failed = 1 if any { !$time{$_} } @rows;
    return %time;
}

# A process that computes for as long as this one lives.
sub start_hog {
    my $parent = $$;
    my $pid = fork // die "compare.pl: cannot fork: $!\n";
    return $pid if $pid;
    while (getppid() == $parent) { 1 for 1 .. 1e6 }
    POSIX::_exit(0);
}

# A row's figures from the runs that `$counts` accepts, by their round trips.
sub figures {
    my ($row, $goal, $runs, $counts) = @_;
    my $median = sub {
        my @times = map { $_->[0] } grep { $counts->($_->[1]) } @{ $runs->{ $_[0] }{ $_[1] } // [] };
        return median(@times ? \@times : undef);
    };
    my ($tessera, $peer) = map { $median->($_, $row) } qw(tessera peer);
    my $floor = $median->(floor => $row =~ s/^static_//r);
    my $limit =
        $goal eq 'floor' ? $floor && $floor * $level
      : $goal eq 'set' ? ($median->(tessera => $row =~ s/^team_//r) // 0) * $level
      : $goal eq 'ms' ? 1e6
      : $peer && $peer / $goal;
    return { times => [ $tessera, $peer, $floor ],
        ratio => $tessera && $peer ? sprintf('%.2f×', $peer / $tessera) : '',
        met => $tessera && $limit ? 0 + ($tessera <= $limit) : undef };
}

# The processors are far apart when a round trip takes longer than `$far_from`.
sub table_line {
    my ($row, $goal, $runs, $unit, $far_from) = @_;
    my $near = figures($row, $goal, $runs, sub { $_[0] <= $far_from });
    my $far = figures($row, $goal, $runs, sub { $_[0] > $far_from });
    my @verdicts = grep { defined } $near->{met}, $far->{met};
    my $met = !$runs->{tessera}{$row} ? '**failed**' : !@verdicts ? ''
      : !(any { !$_ } @verdicts) ? 'yes' : $near->{met} ? '**near only**' : $far->{met} ? '**far only**' : '**no**';
    my %words = (floor => 'floor + 5%', set => 'active set + 5%', ms => '1 ms');
    return join(' | ', "| $row", (map { number($_ && $_ / $unit) } @{ $near->{times} }), $near->{ratio},
        $far_from ? $far->{ratio} : (), $words{$goal} // "$goal×", $met) . " |\n";
}

for my $suite (@suites{@suites}) {
    my @goals = grep { $wanted{ $_->[0] } } pairs @{ $suite->{goals} } or next;
    my @libraries = ('tessera', $option{peer} ? 'peer' : (), $suite->{floor} ? 'floor' : ());
    # In a virtual machine the distance between two processors changes from second to second, and
    # with what ran before. So the libraries take turns row by row, in a random order, and runs
    # of two PEs are compared with those at the same distance.
    my (%times, %kind);
    push @{ $kind{ $_->[0] =~ s/^(team|static)_//r } }, $_->[0] for @goals;
    my @kinds = @kind{ sort keys %kind };
    my @hogs = map { start_hog() } 1 .. ($suite->{hogs} // 0);
    my $far_from = $suite->{probe} && !$option{quick} ? $option{far} : 0;
    for my $round (1 .. $tries * $option{repeats}) {
        for my $rows (@kinds) {
            for my $library (shuffle @libraries) {
                my $near = grep { $_->[1] <= $far_from } @{ $times{$library}{ $rows->[0] } // [] };
                next if $round > $option{repeats} && ($failed || !$far_from || $near >= $option{repeats});
                push @{ $times{$library}{ $_->[0] } }, $_->[1]
                  for pairs measure($library, $suite, @$rows);
            }
        }
    }
    kill KILL => @hogs;
    waitpid $_, 0 for @hogs;
    my ($unit, $unit_name) = $suite->{pes} ? (1, 'Nanoseconds') : (1e6, 'Milliseconds');
    print "### $suite->{title}\n\n$unit_name, median of $option{repeats} runs.\n\n",
      "| Row | Tessera | Open MPI | Floor | Ratio |", $far_from ? ' When far |' : '',
      " Goal | Met |\n|---|--:|--:|--:|--:|", $far_from ? '--:|' : '', "--:|---|\n",
      (map { table_line(@$_, \%times, $unit, $far_from) } @goals), "\n";
}
exit($failed ? 1 : 0);

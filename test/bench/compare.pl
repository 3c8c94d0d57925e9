#!/usr/bin/env perl
# Runs bench.c and three examples on Tessera and on Open MPI in turn, and prints Markdown tables.
use strict;
use warnings;
use Cwd qw(abs_path);
use File::Temp qw(tempdir);
use FindBin qw($RealBin);
use Getopt::Long;
use List::Util qw(all any max min pairkeys pairs shuffle uniq);
use POSIX ();
use lib $RealBin;
use Bench qw(median number run_job);

my $usage = <<'END';
Usage: test/bench/compare.pl [OPTIONS]
  --suite LIST       node, oversubscribed, hogs, tcp, ofi, start, programs, tcp_programs, memory,
                     or all (default node)
  --rows LIST        only these rows, such as p8,barrier
  --repeats N        runs of each library; the median is shown (default 5)
  --far NANOSECONDS  the round trip of a cache line above which a run counts as far (default 280)
  --no-peer          leave out Open MPI
  --quick            check the results only: the times mean nothing
  --into FILE        also put each table under its heading in FILE, such as docs/performance.md
  --prefix DIR       Tessera's installation (default: that of `make stage` in build/)
  --peer-prefix DIR  Open MPI's installation (default /usr)
  --timeout SECONDS  limit for one run (default 120)
The status is 0 if every run verified, whether or not the goals were met.
END

# A row's goals. "10x": the peer takes at least 10 times as long. "2.5f": ours takes at most 2.5
# times the floor's time. "<7": it is under 7 of the table's unit.
my %tcp = (tls => 'tcp,self', tessera => [qw(--mca spml ucx)], peer => [ '--mca', 'btl', 'tcp,self' ]);
my @tcp_goals = (p8 => '40x', iput4k => '1000x', iget4k => '1000x', put1m => '3x',
    map { $_ => '1x' } qw(g8 fadd p8_quiet pingpong barrier sum8 sum1m));
my @programs = qw(random_updates index_gather graph_search);
my @suites = (
    node => {
        title => 'One node, 2 PEs', measure => \&operations, pes => 2, probe => 1,
        teams => [qw(sum8 sum8k sum1m bcast8 bcast1m collect alltoall1k)],
        goals => [
            p8 => '10x 2.5f', g8 => '15x 2.5f', gather => '1.3f', scatter => '1.3f',
            p8_quiet => '1.2f', fadd => '1.2f', static_g8 => '100x', static_fadd => '50x',
            pingpong => '1.2f', put64k => '', put1m => '1.2f', static_put64k => '2.3x',
            iput4k => '35x 1.2f', iget4k => '70x', barrier => '1.2f', sum8 => '1.4f', sum8k => '6x',
            sum1m => '1.2f', bcast8 => '3x', bcast1m => '3.5x', collect => '3x', alltoall1k => '3x',
            malloc_free => '3.5x', lock => '2x' ],
    },
    oversubscribed => {
        title => 'One node, 8 PEs', measure => \&operations, pes => 8,
        teams => [qw(sum8 collect alltoall1k sum8k sum1m)],
        goals => [ barrier => '3x', sum8 => '3x', collect => '4x', alltoall1k => '2x', sum8k => '6x',
            sum1m => '3x' ],
    },
    hogs => {
        title => '8 PEs beside two busy processes', measure => \&operations, pes => 8, hogs => 2,
        goals => [ barrier => '<1000000' ],
    },
    tcp => {
        title => 'UCX over TCP, 2 PEs', measure => \&operations, pes => 2, probe => 1, %tcp,
        goals => \@tcp_goals,
    },
    ofi => {
        title => 'libfabric over TCP, 2 PEs', measure => \&operations, pes => 2, probe => 1, %tcp,
        tessera => [qw(--mca spml ofi -x FI_PROVIDER=tcp;ofi_rxm)], apart => 1, goals => \@tcp_goals,
    },
    start => {
        title => 'A whole job, 2 and 16 PEs', measure => \&whole_jobs, unit => 'Milliseconds',
        goals => [ start2 => '8x', start16 => '6x' ],
    },
    programs => {
        title => 'Programs on one node, 2 PEs', measure => \&programs, unit => 'Milliseconds',
        sizes => [ 4e6, 4e6, 2e5 ], goals => [ map { $_ => '5x' } @programs ],
    },
    tcp_programs => {
        title => 'Programs over TCP, 2 PEs', measure => \&programs, unit => 'Milliseconds', %tcp,
        sizes => [ 2e4, 1e4, 1e3 ], goals => [ map { $_ => '' } @programs ],
    },
    memory => {
        title => 'Resident memory of a PE', measure => \&memory, unit => 'KiB', no_peer => 1,
        goals => [ resident2 => '<7168', resident16 => '<7168' ],
    },
);
my %suites = @suites;

my %option = (suite => 'node', repeats => 5, far => 280, peer => 1, timeout => 120,
    'peer-prefix' => '/usr', prefix => "$RealBin/../../build/stage/usr/local");
GetOptions(\%option,
    qw(suite=s rows=s repeats=i far=i peer! quick into=s prefix=s peer-prefix=s timeout=i help))
  && !@ARGV && $option{repeats} > 0 or die $usage;
if ($option{help}) { print $usage; exit }

my @chosen = $option{suite} eq 'all' ? pairkeys @suites : split /,/, $option{suite};
$suites{$_} or die "compare.pl: there is no suite '$_'.\n$usage" for @chosen;
my @known = uniq map { pairkeys @{ $suites{$_}{goals} } } @chosen;
my %wanted = map { $_ => 1 } $option{rows} ? split /,/, $option{rows} : @known;
for my $row (keys %wanted) {
    any { $_ eq $row } @known or die "compare.pl: no row '$row' in $option{suite}. Rows: @known\n";
}
-x "$option{prefix}/bin/oshcc"
  or die "compare.pl: no oshcc in $option{prefix}/bin. Run ./quickstart run, or give --prefix.\n";
!$option{peer} || -x "$option{'peer-prefix'}/bin/oshcc"
  or die "compare.pl: no Open MPI. Install openmpi-bin and libopenmpi-dev, or give --no-peer.\n";
!$option{into} || -w $option{into} or die "compare.pl: cannot write $option{into}.\n";

my %prefix = (tessera => $option{prefix}, peer => $option{'peer-prefix'});
$_ = abs_path($_) // $_ for values %prefix;
# Open MPI 4.1 crashes at exit with its memory patcher. Nothing leaves the loopback interface.
my %launch_options = (tessera => [], peer => [qw(--allow-run-as-root --oversubscribe
            --mca memory ^patcher --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo)]);
$ENV{UCX_NET_DEVICES} = 'lo';
$| = 1;

my $work = tempdir(CLEANUP => 1);
my $failed;

# Only Tessera's benchmark has the floor, which is built as well as the compiler can.
sub built {
    my ($library, $source) = @_;
    my $program = "$work/${library}_" . $source =~ s{.*/|\.c$}{}gr;
    return $program if -x $program;
    my @more = $library eq 'tessera' ? split ' ', $ENV{TEST_CFLAGS} // '' : ();
    if ($library eq 'tessera' && $source eq 'bench.c') {
        system qw(cc -O3 -march=native -c), "$RealBin/floor.c", '-o', "$work/floor.o";
        push @more, '-DWITH_FLOOR', "$work/floor.o";
    }
    system("$prefix{$library}/bin/oshcc", '-O2', "$RealBin/$source", @more, '-o', $program) == 0
      or die "compare.pl: $source does not build for $library.\n";
    return $program;
}

# Returns the job's output and its nanoseconds. The output is empty if it failed.
sub run {
    my ($library, $suite, $pes, $source, @arguments) = @_;
    local $ENV{UCX_TLS} = $suite->{tls};
    delete $ENV{UCX_TLS} unless $suite->{tls};
    local $ENV{BENCH_PROBE} = "$work/probe";
    open my $probe, '>', $ENV{BENCH_PROBE} or die "compare.pl: $ENV{BENCH_PROBE}: $!\n";
    truncate $probe, 4096;
    delete $ENV{BENCH_PROBE} unless $suite->{probe} && !$option{quick};
    # libfabric takes any interface that it finds.
    my @apart = $suite->{apart} && $library eq 'tessera'
      ? (qw(unshare --net --map-root-user sh -c), 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', '-')
      : ();
    my ($output, $time) = run_job($option{timeout}, @apart, "$prefix{$library}/bin/oshrun",
        @{ $launch_options{$library} }, @{ $suite->{$library} // [] }, '-n', $pes,
        built($library, $source), @arguments);
    return ($output // '', $time);
}

# Each of these runs a library once, and returns: row => [FIGURE, ROUND TRIP, FLOOR, RATIO TO IT].

sub operations {
    my ($library, $suite, @rows) = @_;
    push @rows, map { "team_$_" } grep { $wanted{$_} } @{ $suite->{teams} // [] } if $library eq 'tessera';
    my ($output) = run($library, $suite, $suite->{pes}, 'bench.c', $option{quick} ? '--quick' : (), @rows);
    return map { /^(\w+) ([\d. ]+)$/ ? ($1, [ split ' ', $2 ]) : () } split /\n/, $output;
}

sub whole_jobs {
    my ($library, $suite, @rows) = @_;
    return map {
        my ($pes) = /(\d+)/;
        my ($output, $time) = run($library, $suite, $pes, 'bench.c', 'start');
        $output =~ /^started $pes PEs$/m ? ($_ => [ $time / 1e6 ]) : ();
    } @rows;
}

sub programs {
    my ($library, $suite, @rows) = @_;
    my %size;
    @size{@programs} = @{ $suite->{sizes} };
    return map {
        my ($output) = run($library, $suite, 2, "../../examples/$_.c", $option{quick} ? 100 : $size{$_});
        $output =~ / in ([\d.]+) ms: verified$/m ? ($_ => [$1]) : ();
    } @rows;
}

sub memory {
    my ($library, $suite, @rows) = @_;
    return map {
        my ($output) = run($library, $suite, /(\d+)/, 'footprint.c');
        $output =~ /^resident (\d+)$/m ? ($_ => [$1]) : ();
    } @rows;
}

# A process that computes for as long as this one lives.
sub start_hog {
    my $parent = $$;
    my $pid = fork // die "compare.pl: cannot fork: $!\n";
    return $pid if $pid;
    while (getppid() == $parent) { 1 for 1 .. 1e6 }
    POSIX::_exit(0);
}

# Returns library => row => its runs.
sub measure {
    my ($suite, @rows) = @_;
    my %runs;
    my @hogs = map { start_hog() } 1 .. ($suite->{hogs} // 0);
    my @libraries = ('tessera', $option{peer} && !$suite->{no_peer} ? 'peer' : ());
    for my $library (map { shuffle @libraries } 1 .. $option{repeats}) {
        my %run = $suite->{measure}->($library, $suite, @rows);
        push @{ $runs{$library}{$_} }, $run{$_} for keys %run;
        $failed = 1 if any { !$run{$_} } @rows;
    }
    kill KILL => @hogs;
    waitpid $_, 0 for @hogs;
    return \%runs;
}

# In a virtual machine the distance between two processors changes from second to second. Returns
# whether they were far, and each library's runs, for the distance at which all ran most often.
sub at_one_distance {
    my (@lists) = @_;
    my ($near, $far) = map {
        my $is_far = $_;
        [ map { [ grep { (($_->[1] // 0) > $option{far}) == $is_far } @$_ ] } @lists ];
    } 0, 1;
    my ($nears, $fars) = map { min map { scalar @$_ } @$_ } $near, $far;
    return max($nears, $fars) == 0 ? ('mixed', @lists) : $nears >= $fars ? ('', @$near) : ('far', @$far);
}

sub middle { my ($runs, $field) = @_; return $runs && median([ map { $_->[$field] // 0 } @$runs ]) }
sub times_as { return $_[0] ? sprintf('%.2f×', $_[0]) : '' }

# A row's cells, by their columns.
sub cells {
    my ($row, $goals, $runs) = @_;
    $runs->{tessera}{$row} or return { Row => $row, Verdict => '**failed**' };
    my ($distance, $ours, $theirs) = at_one_distance(map { $runs->{$_}{$row} // () } qw(tessera peer));
    my ($time, $floor, $of_floor) = map { middle($ours, $_) || undef } 0, 2, 3;
    my $peer = middle($theirs, 0);
    my $ratio = $peer && $time && $peer / $time;
    my (@words, @met);
    for (split ' ', $goals) {
        my ($under, $bound, $of) = /^(<?)([\d.]+)([xf]?)$/;
        push @words, $under ? 'under ' . number($bound) : $of eq 'x' ? "$bound×" : "$bound× floor";
        push @met, $under ? $time < $bound : $of eq 'x' ? $ratio && $ratio >= $bound
          : $of_floor && $of_floor <= $bound;
    }
    my $team = $runs->{tessera}{"team_$row"};
    return {
        Row => $row, Tessera => number($time), 'Open MPI' => number($peer), Floor => number($floor),
        Ratio => times_as($ratio), 'Of floor' => times_as($of_floor), Distance => $distance,
        'On a team' => number(middle($team, 0)), Goal => join(', ', @words),
        Verdict => (any { defined && !$_ } @met) ? '**missed**' : @met && (all { $_ } @met) ? 'met' : '',
    };
}

sub table {
    my ($suite, @lines) = @_;
    my @columns = grep {
        my $column = $_;
        ($column eq 'Open MPI' && !$suite->{no_peer}) || any { $_->{$column} } @lines;
    } 'Row', 'Tessera', 'Open MPI', 'Floor', 'Ratio', 'Of floor', 'On a team', 'Distance', 'Goal', 'Verdict';
    my $line = sub { '| ' . join(' | ', map { $_ // '' } @_) . " |\n" };
    return ($suite->{unit} // 'Nanoseconds') . ".\n\n" . $line->(@columns)
      . join('', map { /Row|Distance|Verdict/ ? '|---' : '|--:' } @columns) . "|\n"
      . join '', map { $line->(@$_{@columns}) } @lines;
}

# Replaces all from a heading to the end of its first table.
sub put_into {
    my ($path, $heading, $table) = @_;
    open my $file, '+<', $path or die "compare.pl: $path: $!\n";
    my $text = do { local $/; <$file> };
    $text =~ s/^\Q$heading\E\n(?:[^|#\n].*\n|\n)*(?:\|.*\n)*/$heading\n\n$table/m
      or die "compare.pl: $path has no heading '$heading'.\n";
    seek $file, 0, 0;
    print {$file} $text;
    truncate $file, tell $file and close $file or die "compare.pl: $path: $!\n";
}

my @missed;
for my $name (@chosen) {
    my $suite = $suites{$name};
    my @goals = grep { $wanted{ $_->[0] } } pairs @{ $suite->{goals} } or next;
    my $runs = measure($suite, map { $_->[0] } @goals);
    my @lines = map { cells(@$_, $runs) } @goals;
    my $table = table($suite, @lines);
    print "### $suite->{title}\n\n$table\n";
    put_into($option{into}, "### $suite->{title}", $table) if $option{into} && !$failed;
    push @missed, map { "$name/$_->{Row}" } grep { $_->{Verdict} =~ /\*/ } @lines;
}
printf "Took %d s. Missed or failed: %s\n", time - $^T, join(', ', @missed) || 'none';
exit($failed ? 1 : 0);

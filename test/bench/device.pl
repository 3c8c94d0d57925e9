#!/usr/bin/env perl
# Counts the instructions outside UCX of small operations on the device path. See README.md.
use strict;
use warnings;
use File::Temp qw(tempdir);
use FindBin qw($RealBin);
use Getopt::Long;
use lib $RealBin;
use Bench qw(run_job);

my $OPERATIONS = 32 * 200;    # of a row of device.c
my @rows = qw(p static_p putmem scatter get_nbi g add fetch_add);
my $prefix = "$RealBin/../../build/stage/usr/local";
my ($peer, $transports, $profile) = (1, 'tcp,self', 0);
GetOptions('prefix=s' => \$prefix, 'peer!' => \$peer, 'tls=s' => \$transports, 'profile' => \$profile)
  && $prefix
  or die "Usage: device.pl [--prefix TESSERA] [--no-peer] [--tls UCX_TLS] [--profile] [ROW...]\n";
@rows = @ARGV if @ARGV;

my $work = tempdir(CLEANUP => 1);
@ENV{qw(UCX_TLS UCX_NET_DEVICES OMPI_ALLOW_RUN_AS_ROOT OMPI_ALLOW_RUN_AS_ROOT_CONFIRM)} =
  ($transports, 'lo', 1, 1);

# Instructions by function: all outside UCX's libraries, with the C library's only where they call it.
sub read_dump {
    my ($file) = @_;
    my ($row, $object, $function, $callee, $is_call, %costs);
    open my $in, '<', $file or die "cannot read $file: $!\n";
    while (<$in>) {
        if    (/^desc: Trigger: Client Request: (\w+)/) { $row      = $1 }
        elsif (/^ob=(.*)/)                              { $object   = $1 }
        elsif (/^fn=([^'\n]*)/)                         { $function = $1 }
        elsif (/^cob=(.*)/)                             { $callee   = $1 }
        elsif (/^calls=/)                               { $is_call  = 1 }
        elsif (/^\d+ (\d+)/) {
            my $cost = $1;
            my $system = qr{/(libc\.|ld-linux)|^\?\?\?};
            $costs{$function} += $cost
              if $object !~ m{/libuc[mpst][._]|$system} && (!$is_call || ($callee // '') =~ $system);
            ($callee, $is_call) = ();
        }
    }
    return $row, \%costs;
}

# Only PE 0 runs under callgrind, so that its peer answers at once and it hardly has to poll.
sub count {
    my ($name, $bin, $rows, @options) = @_;
    system("$bin/oshcc", '-O2', '-o', "$work/$name", "$RealBin/device.c") == 0 or exit 1;
    my $callgrind = 'valgrind -q --tool=callgrind --instr-atstart=no --collect-atstart=no --compress-strings=no '
      . '--compress-pos=no --callgrind-out-file="$0.out"';
    run_job(600, "$bin/oshrun", @options, '-n', 2, 'sh', '-c',
        qq{[ \$PMIX_RANK != 0 ] || set -- $callgrind "\$0" "\$@"; [ \$PMIX_RANK = 0 ] || set -- "\$0" "\$@"; exec "\$@"},
        "$work/$name", @$rows)
      or exit 1;
    my %counts;
    for my $dump (glob "$work/$name.out.*") {
        my ($row, $costs) = read_dump($dump);
        $counts{$row} += $_ / $OPERATIONS for values %$costs;
        next unless $profile;
        printf STDERR "%s %s %7.1f %s\n", $name, $row, $costs->{$_} / $OPERATIONS, $_
          for grep { $costs->{$_} >= $OPERATIONS / 4 } sort { $costs->{$b} <=> $costs->{$a} } keys %$costs;
    }
    return \%counts;
}

my $ours = count('tessera', "$prefix/bin", \@rows, qw(--mca spml ucx --mca spml_ucx_rma device --mca atomic ucx));
# Under valgrind, Open MPI fails a put to a global.
my $theirs = !$peer ? {} : count('peer', '/usr/bin', [ grep { $_ ne 'static_p' } @rows ], '--mca', 'btl', 'tcp,self',
    qw(--oversubscribe --mca memory ^patcher --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo));

print "| Row | Tessera | Open MPI | Share |\n|---|--:|--:|--:|\n";
for my $row (@rows) {
    printf "| `%s` | %.0f | %s |\n", $row, $ours->{$row},
      $theirs->{$row} ? sprintf('%.0f | %.2f', $theirs->{$row}, $ours->{$row} / $theirs->{$row}) : '|';
}

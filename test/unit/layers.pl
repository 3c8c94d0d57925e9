#!/usr/bin/env perl
# Usage: layers.pl LAYERS SOURCE-FOLDER BUILD-FOLDER
# Prints each include and each call that goes against the order in LAYERS, and then fails.
use strict;
use warnings;
use File::Basename qw(basename dirname);
use File::Find qw(find);

@ARGV == 3 or die "Usage: layers.pl LAYERS SOURCE-FOLDER BUILD-FOLDER\n";
my ($table, $source, $build) = @ARGV;

sub lines {
    open my $in, '<', $_[0] or die "layers.pl: cannot read $_[0]: $!\n";
    return <$in>;
}

my @layers;
for (grep { /^[^#\s]/ } lines($table)) {
    my $names = join '|', map { s/\./\\./gr =~ s/\*/[^\/]+/gr =~ tr/{,}/(|)/r } split;
    push @layers, qr/^($names)/;
}

# A file's line, and its part of that line: the folders that a * stands for are strangers.
sub place {
    my ($file) = @_;
    for my $rank (0 .. $#layers) {
        my ($matched) = $file =~ $layers[$rank] or next;
        return ($rank, $file =~ m{^include/} ? 'headers' : $matched);
    }
    print "$file is in no layer. Add it to $table.\n";
    exit 1;
}

my $faults = 0;

sub judge {
    my ($user, $used, $how) = @_;
    my ($rank, $part) = place($user);
    my ($used_rank, $used_part) = place($used);
    my $allowed = $used_rank < $rank || ($used_rank == $rank && $used_part eq $part);
    $allowed &&= $used =~ m{^(include/tessera/(?!api/)|mca/(?!\w+/base/))}
      if $how eq 'includes' && $user =~ m{^mca/(?!\w+/base/)};
    return if $allowed;
    print "$user $how $used\n";
    $faults++;
}

chdir $source or die "layers.pl: cannot enter $source: $!\n";
my @files;
find({ no_chdir => 1, wanted => sub { push @files, $_ if /\.[ch]$/ && !m{/api/tests/} } },
    qw(include opal mca oshmem/core oshmem/ext oshmem/api));

my %source_of;
for my $file (sort @files) {
    my ($folder, $stem) = (dirname($file), basename($file, '.c'));
    place($file);
    for my $name (map { /^#\s*include\s*["<](.*)[">]/ } lines($file)) {
        my ($header) = grep { -f } ("$folder/$name", "include/$name", $name) or next;
        1 while $header =~ s{\w+/\.\./}{};
        judge($file, $header, 'includes');
    }
    next unless $file =~ /\.c$/;
    $source_of{$_} = $file for grep { -f } glob "'$build/$folder'/.libs/{,*-}$stem.o";
}
%source_of or die "layers.pl: $build has no objects.\n";

# A header's place does not say where its functions are, so the objects are read too.
my (%owners, %wanted);
open my $symbols, '-|', 'nm', '-AgP', sort keys %source_of or die "layers.pl: cannot run nm: $!\n";
while (<$symbols>) {
    my ($object, $name, $kind) = /^(.*): ((?:tsr|p?shmemx?)_\w+) (\w)/ or next;
    my $file = $source_of{$object};
    # The engine's calls of its driver: driver.h, and shortcut.h, which each driver compiles.
    next if $name =~ /^tsr_(driver|net_peer_|net_poll$)/ && dirname($file) eq 'mca/common/net';
    if   ($kind eq 'U') { push @{ $wanted{$file} }, $name }
    else                { push @{ $owners{$name} }, $file }
}
close $symbols or die "layers.pl: nm failed.\n";

for my $file (sort keys %wanted) {
    for my $name (@{ $wanted{$file} }) {
        # Every driver defines the same names, and uses its own.
        my @owners = @{ $owners{$name} // [] };
        next if grep { dirname($_) eq dirname($file) } @owners;
        judge($file, $_, "uses $name of") for @owners;
    }
}
exit($faults > 0);

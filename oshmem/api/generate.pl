#!/usr/bin/env perl
# Usage: generate.pl KIND OUTPUT DESCRIPTION...
# Writes one output from the API description. KIND names a module in generator/; see README.md.
use strict;
use warnings;
use File::Basename qw(basename dirname);
use File::Path qw(make_path);
use FindBin;
use lib "$FindBin::Bin/generator";
use Model;

my ($kind, $output, @descriptions) = @ARGV;
@descriptions or die "Usage: generate.pl KIND OUTPUT DESCRIPTION...\n";
require "$kind.pm";

# A module returns names and contents. Make's target goes last, and appears whole or not at all.
my %files = $kind->can('files')->(basename($output), Model::load(@descriptions));
my $folder = dirname($output);
make_path($folder);
for my $name ((grep { $_ ne basename($output) } keys %files), basename($output)) {
    my $path = "$folder/$name";
    defined $files{$name} or die "generate.pl: $kind does not make $name\n";
    open my $out, '>', "$path.new" or die "generate.pl: cannot write $path.new: $!\n";
    print {$out} $files{$name};
    close $out and rename "$path.new", $path or die "generate.pl: cannot write $path: $!\n";
}

# The constants of <shmem.h>, for both Fortran interfaces.
package Constants;
use strict;
use warnings;
use Exporter qw(import);
use File::Basename qw(dirname);

our @EXPORT = qw(constants);

# Returns [name, class, value] for each. A class is int, long, string or the type of a handle.
sub constants {
    my $path = dirname(__FILE__) . '/../../../include/shmem.h';
    open my $in, '<', $path or die "$path: $!\n";
    my (@constants, %known);
    while (<$in>) {
        my ($name, $text) = /^#define (SHMEM_\w+) (.*)/ or next;
        push @constants, [$name, @{ $known{$name} =
              $text =~ /^(\d+)(L?)$/                 ? [$2 ? 'long' : 'int', $1]
            : $text =~ /^"/                          ? ['string', $text]
            : $text =~ /^TSR_HANDLE\((\w+), (\d+)\)/ ? [$1, $2]
            : $known{$text} // die "$path: Fortran has no value for $name\n" }];
    }
    return @constants;
}

1;

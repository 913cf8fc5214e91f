#!/usr/bin/env bash
# Fetches the open fonts that training renders text in: one folder for each family under DIR.
# Needs npm (Google Fonts) and Debian's apt-get. Families already in DIR are kept.
set -euo pipefail
target=$(realpath -m "${1:?usage: scripts/fetch-fonts.sh DIR}")

google="
abhaya-libre abril-fatface afacad albert-sans alegreya alex-brush amatic-sc anonymous-pro anton
antonio archivo archivo-black arimo asap assistant atkinson-hyperlegible audiowide azeret-mono
bai-jamjuree bangers barlow barlow-condensed barlow-semi-condensed be-vietnam-pro bebas-neue besley
big-shoulders-display bitter blinker bodoni-moda bricolage-grotesque bubblegum-sans bungee cabin
cambo cardo carter-one caveat chakra-petch chewy chivo-mono cinzel cinzel-decorative comfortaa
comic-neue cormorant-garamond courier-prime creepster crimson-text dancing-script darker-grotesque
dm-mono dm-sans dm-serif-display domine eb-garamond epilogue exo exo-2 fauna-one figtree
finger-paint fira-sans fragment-mono frank-ruhl-libre fraunces fredoka funnel-display gabarito geist
geologica gloria-hallelujah gochi-hand great-vibes hanken-grotesk heebo hind ibm-plex-mono
ibm-plex-sans ibm-plex-serif im-fell-english-sc inconsolata indie-flower inria-serif
instrument-serif inter italiana jersey-10 jersey-15 jetbrains-mono josefin-sans jost jura kalam
kanit karla lato league-gothic league-spartan lexend libre-baskerville libre-caslon-text
libre-franklin lilita-one lobster lora luckiest-guy madimi-one manrope marck-script martian-mono
maven-pro montserrat montserrat-alternates mulish national-park newsreader nunito oleo-script
open-sans open-sans-condensed orbitron oswald outfit overpass overpass-mono oxanium oxygen pacifico
patrick-hand permanent-marker playfair-display poppins press-start-2p prompt pt-mono pt-sans
pt-sans-narrow pt-serif public-sans questrial quicksand rajdhani raleway red-hat-display righteous
roboto roboto-condensed roboto-mono roboto-slab rubik rubik-mono-one russo-one rye saira sarabun
satisfy schoolbell sen share-tech-mono silkscreen sora sorts-mill-goudy source-code-pro
source-sans-3 source-serif-4 space-grotesk space-mono special-elite spectral syne teko tenor-sans
titillium-web ubuntu unbounded urbanist varela-round vt323 work-sans young-serif zilla-slab"

# Families that npm has only as web fonts; their Latin subset is used.
web="
abel acme aldrich alfa-slab-one allan amaranth archivo-narrow arvo berkshire-swash black-ops-one
bowlby-one-sc bree-serif calistoga caprasimo changa-one cookie courgette damion days-one doto dosis
fjalla-one germania-one goldman graduate grand-hotel iceland jockey-one kaushan-script khand krona-one
lobster-two londrina-solid marcellus michroma mouse-memoirs norwester passion-one patua-one
paytone-one philosopher pixelify-sans play poiret-one quantico rammetto-one rokkitt rowdies
saira-extra-condensed saira-stencil-one sansita shrikhand signika staatliches syncopate titan-one
ubuntu-condensed uncial-antiqua yanone-kaffeesatz yellowtail yeseva-one"

debian="
3270 adf-gillius adf-universalis b612 croscore crosextra-carlito dejavu-core dejavu-extra dseg
freefont-ttf glasstty liberation ocr-a opendin osifont pc routed-gothic texgyre
tiresias urw-base35"

fetch() { # KIND FAMILY
    [ -d "$target/$2" ] && return
    local work
    work=$(mktemp -d)
    (
        cd "$work"
        case $1 in
            google) tar xzf "$(npm pack --silent "@expo-google-fonts/$2")" ;;
            web) tar xzf "$(npm pack --silent "@fontsource/$2")" ;;
            debian) apt-get -qq download "fonts-$2" 2>/dev/null && dpkg -x ./*.deb . ;;
        esac
        mkdir family
        find . -type f -not -path './family/*' \
            \( -name '*.ttf' -o -name '*.otf' -o -name '*-latin-[0-9]*.woff' \) \
            -exec mv -t family --backup=numbered {} +
        mv family "$target/$2"
    ) || echo "could not fetch $2" >&2
    rm -rf "$work"
}
export -f fetch
export target
mkdir -p "$target"
for kind in debian google web; do
    echo "${!kind}" | xargs -n 1 -P 6 bash -c 'fetch "$@"' _ "$kind"
done
echo "$(find "$target" -type f | wc -l) fonts in $target"

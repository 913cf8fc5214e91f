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

# Web fonts, which are smaller; their Latin subset is used.
web="
abel aclonica acme actor adamina advent-pro aladin alata alatsi aldrich aleo alfa-slab-one alice
alike allan allerta-stencil almendra amarante amaranth amiri andada-pro andika
annie-use-your-telescope antic-slab arapey architects-daughter archivo-narrow arima armata artifika
arvo asul atma averia-libre baloo-2 balsamiq-sans basic baumans belanosima belleza bellota benchnine
berkshire-swash bevan bigshot-one biorhyme black-ops-one boogaloo bowlby-one-sc brawler bree-serif
bubbler-one buenard cagliostro calistoga cantata-one caprasimo capriola carme carrois-gothic
catamaran caudex caveat-brush changa-one chango charm chau-philomene-one chelsea-market cherry-swash
coda concert-one contrail-one convergence cookie copse corben courgette coustard
covered-by-your-grace crete-round cuprum cutive cutive-mono damion days-one delius delius-unicase
didact-gothic dosis doto economica electrolize elsie encode-sans-condensed engagement englebert
enriqueta expletus-sans fahkwang fanwood-text faster-one federo felipa fjalla-one fjord-one flamenco
fondamento forum francois-one fresca fugaz-one gaegu galada germania-one gilda-display glegoo gluten
goldman gorditas goudy-bookletter-1911 graduate grand-hotel grandstander grenze gruppo gudea habibi
hammersmith-one handlee hepta-slab homenaje iceland imprima inder itim jaldi jockey-one josefin-slab
judson julee julius-sans-one just-me-again-down-here k2d kameron kaushan-script kelly-slab khand
kite-one knewave kodchasan kotta-one kreon krona-one kurale lacquer leckerli-one lekton lemon
lemonada life-savers limelight literata lobster-two londrina-solid love-ya-like-a-sister lustria
magra mali mansalva marcellus marmelad marvel mclaren medievalsharp merienda merriweather
metamorphous metrophobic michroma mirza molengo monda montaga mouse-memoirs mr-dafoe neucha neuton
news-cycle niconne nixie-one nobile norican norwester noticia-text nova-mono nova-square offside
old-standard-tt oregano overlock ovo pangolin passion-one pathway-gothic-one patrick-hand-sc
patua-one paytone-one petrona philosopher piedra pirata-one pixelify-sans play playball playpen-sans
podkova poetsen-one poiret-one pompiere pontano-sans prata pridi prosto-one puritan quando quantico
racing-sans-one radley rambla rammetto-one ranchers rancho rationale reem-kufi revalia ribeye risque
rochester rokkitt ropa-sans rosario rowdies ruda rufina ruluko saira-extra-condensed
saira-stencil-one salsa sanchez sansita sansita-swashed scada sedgwick-ave shadows-into-light-two
shantell-sans short-stack shrikhand sigmar-one signika simonetta skranji slackey sniglet sofia
solway spicy-rice spinnaker squada-one sriracha staatliches stardos-stencil stint-ultra-condensed
strait sue-ellen-francisco suez-one sunshiney supermercado-one syncopate telex tienne titan-one
tomorrow trirong trocchi turret-road ubuntu-condensed uncial-antiqua unica-one unkempt unna
vast-shadow vidaloka viga volkhov vollkorn voltaire wallpoet walter-turncoat wellfleet wendy-one
yanone-kaffeesatz yatra-one yellowtail yeseva-one yesteryear yusei-magic zen-dots"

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
        esac || exit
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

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
abel aclonica acme actor adamina advent-pro agbalumo aladin alata alatsi aldrich aleo alfa-slab-one
alice alike alkatra allan allerta-stencil allura almendra amarante amaranth amiri andada-pro andika
annie-use-your-telescope antic-slab arapey arbutus-slab architects-daughter archivo-narrow arima
arizonia armata artifika arvo astloch asul atma atomic-age aubrey autour-one averia-libre bad-script
bagel-fat-one bahiana baloo-2 balsamiq-sans basic baskervville baumans belanosima belleza bellota
benchnine bentham berkshire-swash bevan bigelow-rules bigshot-one bilbo biorhyme birthstone
black-han-sans black-ops-one boogaloo bowlby-one bowlby-one-sc brawler bree-serif bruno-ace
bubbler-one buenard bungee-inline bungee-shade butcherman cabin-sketch caesar-dressing cagliostro
calistoga calligraffitti cantata-one cantora-one caprasimo capriola carattere carme carrois-gothic
carrois-gothic-sc catamaran caudex caveat-brush cedarville-cursive ceviche-one changa changa-one
chango charm chau-philomene-one chelsea-market cherry-swash chicle chonburi clicker-script coda
codystar coiny combo concert-one condiment contrail-one convergence cookie copse corben courgette
coustard covered-by-your-grace crete-round croissant-one cuprum cutive cutive-mono damion days-one
dela-gothic-one delius delius-unicase didact-gothic diplomata dosis dotgothic16 doto dynalight
dynapuff eagle-lake economica electrolize elsie emblema-one emilys-candy encode-sans-condensed
engagement englebert enriqueta euphoria-script expletus-sans fahkwang fanwood-text fascinate
faster-one federant federo felipa fira-sans-extra-condensed fjalla-one fjord-one flamenco fondamento
fontdiner-swanky forum francois-one freckle-face fredericka-the-great fresca frijole fugaz-one gaegu
galada galindo gasoek-one geo germania-one gilda-display glegoo gloock gluten goldman gorditas
goudy-bookletter-1911 graduate grand-hotel grandstander gravitas-one grechen-fuemen grenze griffy
gruppo gudea gugi habibi hammersmith-one hanalei-fill handlee happy-monkey henny-penny hepta-slab
holtwood-one-sc homemade-apple homenaje iceberg iceland im-fell-dw-pica imprima inder irish-grover
italianno itim jacques-francois-shadow jaldi jockey-one jolly-lodger josefin-slab joti-one judson
julee julius-sans-one just-another-hand just-me-again-down-here k2d kablammo kameron kaushan-script
kavoon keania-one kelly-slab kenia khand kite-one knewave kodchasan kotta-one kranky kreon kristi
krona-one krub kurale la-belle-aurore lacquer lancelot leckerli-one lekton lemon lemonada
life-savers lily-script-one limelight literata lobster-two londrina-outline londrina-shadow
londrina-solid love-ya-like-a-sister lustria macondo magra maiden-orange mali mansalva marcellus
margarine marko-one marmelad marvel mclaren meddon medievalsharp megrim merienda merriweather
metal-mania metamorphous metrophobic michroma milonga mirza modak modern-antiqua molengo molle monda
monoton montaga montez mountains-of-christmas mouse-memoirs mr-dafoe mystery-quest neucha neuton
new-rocker news-cycle niconne nixie-one nobile norican norwester nosifer nothing-you-could-do
noticia-text nova-cut nova-flat nova-mono nova-round nova-script nova-slim nova-square odibee-sans
offside old-standard-tt oldenburg oleo-script-swash-caps oooh-baby oregano over-the-rainbow overlock
ovo pangolin parisienne passero-one passion-one pathway-gothic-one patrick-hand-sc pattaya patua-one
paytone-one peralta petit-formal-script petrona philosopher piedra pinyon-script pirata-one
pixelify-sans plaster play playball playpen-sans playwrite-us-trad podkova poetsen-one poiret-one
poller-one pompiere pontano-sans port-lligat-slab pragati-narrow prata pridi princess-sofia
prosto-one protest-riot protest-strike puritan purple-purse quando quantico quintessential qwigley
racing-sans-one radley rambla rammetto-one rampart-one ranchers rancho rationale redressed reem-kufi
reenie-beanie revalia ribeye risque rochester rock-salt rokkitt romanesco ropa-sans rosario
rouge-script rowdies rozha-one rubik-dirt ruda rufina ruge-boogie ruluko ruslan-display sacramento
sail saira-condensed saira-extra-condensed saira-stencil-one salsa sanchez sancreek sansita
sansita-swashed sarina scada seaweed-script sedgwick-ave seymour-one shadows-into-light-two
shantell-sans shojumaru short-stack shrikhand sigmar-one signika simonetta sirin-stencil six-caps
skranji slackey smokum smooch-sans smythe sniglet sofadi-one sofia sofia-sans-extra-condensed solway
sonsie-one spicy-rice spinnaker spirax squada-one sriracha staatliches stalemate stalinist-one
stardos-stencil stint-ultra-condensed stoke strait style-script sue-ellen-francisco suez-one
sunshiney supermercado-one swanky-and-moo-moo syncopate tangerine tektur telex the-girl-next-door
tienne tilt-neon tilt-warp titan-one tomorrow trade-winds trirong trocchi trochut turret-road
ubuntu-condensed ultra uncial-antiqua unica-one unifrakturcook unifrakturmaguntia unkempt unlock
unna vampiro-one vast-shadow vibur vidaloka viga voces volkhov vollkorn voltaire
waiting-for-the-sunrise wallpoet walter-turncoat wellfleet wendy-one wire-one yanone-kaffeesatz
yatra-one yellowtail yeseva-one yesteryear yusei-magic zen-dots zeyada"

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

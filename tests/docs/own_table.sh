# What the reader of docs/production.md already has: dynaloop installed, credentials, and a table with items.
cmake --install build/release --prefix ~/.local >/dev/null
export PATH=~/.local/bin:$PATH AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=any AWS_SECRET_ACCESS_KEY=any
TABLE=Theirs
exec {fake}< <(dynaloop-fake --port 0 --table $TABLE)
read -r ENDPOINT <&$fake
export AWS_ENDPOINT_URL=$ENDPOINT
dynaloop put --table $TABLE 'pk=USER#ann' sk=PROFILE Name=Ann

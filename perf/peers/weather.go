// The AWS SDK for Go v2 with its defaults, for the bad-weather benchmark. weather/drivers.py describes its
// arguments and what it prints.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

type item = map[string]types.AttributeValue

var (
	ctx    = context.Background()
	client *dynamodb.Client
	began  time.Time
	calls  sync.WaitGroup
)

func key(number int) item {
	return item{"pk": &types.AttributeValueMemberS{Value: "CUSTOMER#alice"},
		"sk": &types.AttributeValueMemberS{Value: fmt.Sprintf("ORDER#%06d", number)}}
}

func get() error {
	_, err := client.GetItem(ctx, &dynamodb.GetItemInput{TableName: aws.String("Orders"), Key: key(1)})
	return err
}

func put() error {
	_, err := client.PutItem(ctx, &dynamodb.PutItemInput{TableName: aws.String("Orders"), Item: key(1)})
	return err
}

// The SDK has no bulk writer. This is the usual loop: 25 at a time, and what is left over again after a pause.
func writeAll(count int) error {
	var pending []types.WriteRequest
	for i := 0; i < count; i++ {
		pending = append(pending, types.WriteRequest{PutRequest: &types.PutRequest{Item: key(i)}})
	}
	for len(pending) > 0 {
		size := len(pending)
		if size > 25 {
			size = 25
		}
		out, err := client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{
			RequestItems: map[string][]types.WriteRequest{"Orders": pending[:size]}})
		if err != nil {
			return err
		}
		pending = append(out.UnprocessedItems["Orders"], pending[size:]...)
		if len(out.UnprocessedItems["Orders"]) > 0 {
			time.Sleep(time.Second)
		}
	}
	return nil
}

func start(kind string, dueS float64, call func() error) {
	calls.Add(1)
	go func() {
		defer calls.Done()
		outcome := "ok"
		if call() != nil {
			outcome = "error"
		}
		fmt.Printf("%s %.1f %.1f %s\n", kind, dueS*1000, (time.Since(began).Seconds()-dueS)*1000, outcome)
	}()
}

func sleepUntil(dueS float64) { time.Sleep(time.Until(began.Add(time.Duration(dueS * 1e9)))) }

func argument(index int) float64 {
	number, err := strconv.ParseFloat(os.Args[index], 64)
	if err != nil {
		log.Fatal(err)
	}
	return number
}

func main() {
	workload, rate, seconds, burst, burstAtS := os.Args[2], argument(3), argument(4), int(argument(5)), argument(6)
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		log.Fatal(err)
	}
	client = dynamodb.NewFromConfig(settings, dynamodb.WithEndpointResolver(dynamodb.EndpointResolverFromURL(os.Args[1])))
	fmt.Println("ready")
	began = time.Now()
	defer calls.Wait()
	if workload == "writer" || workload == "batch" {
		start(workload, 0, func() error { return writeAll(burst) })
		return
	}
	calls.Add(1)
	go func() {
		defer calls.Done()
		sleepUntil(burstAtS)
		for i := 0; i < burst; i++ {
			start("get", burstAtS, get)
		}
	}()
	for i := 0; float64(i) < rate*seconds; i++ {
		dueS := float64(i) / rate
		sleepUntil(dueS)
		if workload == "mixed" && i%2 == 1 {
			start("put", dueS, put)
		} else {
			start("get", dueS, get)
		}
	}
}
